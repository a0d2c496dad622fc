"""Reading pprof profiles."""

import gzip

from harness import FIXTURES, Case, column
from wire import Pprof, field, message

LOOM = FIXTURES / "formats" / "pprof" / "loom.pb"


class PprofCase(Case):
    def save(self, profile):
        return self.write("profile", profile.encode())

    def warnings(self, *args):
        return "\n".join(self.report("flat", *args)["warnings"])


class Tables(PprofCase):
    def test_chains_inlining_and_addresses(self):
        self.assertEqual(self.folded("--raw", "--strict", "--metric", "samples", LOOM), {
            "main.main;main.weave;example.com/loom.(*Shuttle).Fly;math.Abs": 3,
            "main.main;main.weave": 1,
            "main.main;libwool.so.1!+0x3234;do_syscall_64": 2,
            "main.main;main.weave;_ZN4wool4spinEv": 1,
            "(no stack)": 1,
        })
        self.assertIn("math.Abs abs.go:7", self.selves("--by", "line", LOOM))

    def test_categories_follow_the_mappings(self):
        self.assertEqual(column(self.report("category", "--metric", "samples", LOOM), "self"),
                         {"Go standard library": 3, "main program": 2, "kernel": 2,
                          "(no stack)": 1})

    def test_the_main_program_is_no_library(self):
        p = Pprof()
        for ident, path in enumerate(["[vdso]", "/lib/libc.so.6", "/bin/app (deleted)"], 1):
            p.mapping(ident, path)
            p.location(ident, mapping=ident, address=16)
            p.sample([ident], ident)
        self.assertEqual(column(self.report("category", self.save(p)), "self")["main program"], 3)
        self.assertEqual(self.selves(self.save(p))["app!+0x10"], 3)

    def test_fields_come_in_any_order_and_packing(self):
        p = Pprof().chain("a;b;c", 1)
        p.add(2, field(1, [3]) + field(1, 2) + field(1, [1]) + field(2, 4) + field(77, 1.5))
        p.add(99, "unknown")
        path = self.write("profile", field(6, tuple(p.strings)) + p.body)
        self.assertEqual(self.folded("--strict", path), {"a;b;c": 5})

    def test_a_numbered_type_takes_no_name_that_is_in_use(self):
        path = self.save(Pprof("a_3/count", "a/count", "a/count").chain("f", 1, 2, 4))
        for metric, weight in {"a_3": 1, "a": 2, "a_3_3": 4}.items():
            self.assertEqual(self.selves("--metric", metric, path), {"f": weight})

    def test_a_question_mark_is_no_file(self):
        p = Pprof()
        p.function(1, "f", file="?")
        p.location(1, (1, 0))
        p.sample([1], 2)
        self.assertEqual(self.selves("--by", "file", self.save(p)), {"[no file]": 2})

    def test_function_id_zero(self):
        p = Pprof()
        p.function(0, "Shop!Cart.Add")
        p.location(9, (0, 0))
        p.sample([9], 2)
        self.assertEqual(self.selves("--strict", self.save(p)), {"Shop!Cart.Add": 2})

    def test_chromium_keeps_modules_in_system_names(self):
        p = Pprof("wakeups/counts")
        p.function(1, "mach_msg_trap", "libsystem_kernel.dylib")
        p.location(1, (1, 0))
        p.sample([1], 2)
        row, = self.report("flat", self.save(p))["rows"]
        self.assertEqual((row["name"], row["module"]), ("mach_msg_trap", "libsystem_kernel.dylib"))

    def test_a_few_addresses_do_not_make_a_program_nameless(self):
        p = Pprof()
        p.mapping(1, "/opt/none/kiln")
        p.location(1, mapping=1, address=16)
        p.sample([1], 1)
        self.assertIn("kiln has no names", self.warnings(self.save(p)))
        p.function(1, "main")
        p.location(2, (1, 0), mapping=1, address=32)
        self.assertEqual(self.warnings(self.save(p)), "")
        p.location(3, mapping=1, address=48)
        self.assertIn("kiln has few names", self.warnings(self.save(p)))

    def test_functions_of_one_name_stay_apart_and_survive_an_export(self):
        p = Pprof()
        functions = [("", "a.c", 0), ("", "b.c", 0), ("", "c.js", 7), ("", "c.js", 9),
                     ("init@column 5", "c.js", 9), ("init@0x10", "", 0), ("init@0x20", "", 0)]
        for ident, (system_name, file, line) in enumerate(functions, 1):
            p.add(5, message(ident, *map(p.string, ("init", system_name, file)), line))
            p.location(ident, (ident, 20))
            p.sample([ident], ident)
        self.run_profnav(self.save(p), "--export", "pprof", "-o", "export")
        for path in "profile", "export":
            rows = self.report("flat", path)["rows"]
            self.assertEqual({r["self"]: (r["name"], r["file"]) for r in rows},
                             {n: ("init", f[1] or None) for n, f in enumerate(functions, 1)})

    def test_drop_frames(self):
        p = Pprof().chain("main;alloc(int);deep", 1).chain("main;alloc_kept;x", 2)
        p.chain("alloc(int);main;realloc", 4)
        p.location(20, (p.named["deep"], 0), (p.named["alloc(int)"], 0), (p.named["x"], 0))
        p.sample([p.named["deep"], 20, p.named["main"]], 8)
        p.add(7, p.string("alloc|alloc_k.*"))
        p.add(8, p.string(".*kept"))
        self.assertEqual(self.folded(self.save(p)), {
            "main": 1, "main;alloc_kept;x": 2, "alloc(int);main;realloc": 4, "main;x": 8})

    def test_a_bad_drop_pattern_drops_nothing(self):
        p = Pprof().chain("main;a", 1)
        p.add(7, p.string("a|("))
        self.assertIn("drop_frames is not applied", self.warnings(self.save(p)))
        self.assertEqual(self.folded(self.save(p)), {"main;a": 1})


class Samples(PprofCase):
    def test_the_default_metric(self):
        def metric(values, default=None):
            p = Pprof("a/count", "b/count", "c/bytes").chain("main", *values)
            if default:
                p.add(14, p.string(default))
            return self.report("flat", self.save(p))["metric"]

        self.assertEqual([metric([1, 1, 1]), metric([1, 1, 1], "a"), metric([0, 1, 0])],
                         ["c", "a", "b"])

    def test_negative_values(self):
        path = self.save(Pprof().chain("a", -7).chain("b", 3))
        self.assertEqual(self.selves(path), {"a": -7, "b": 3})

    def test_a_diff_base_is_a_comparison(self):
        p = Pprof().chain("a", 7, labels={"tid": 1}).chain("b", 4, labels={"pprof::base": "no"})
        p.chain("a", -6, labels={"tid": 1, "pprof::base": "true"})
        p.chain("c", -2, labels={"pprof::base": "true"})
        report = self.report("flat", self.save(p))
        self.assertEqual((report["total"], report["base_total"]), (11, 8))
        self.assertEqual(column(report, "self"), {"a": 7, "b": 4})
        self.assertEqual(column(report, "base_self"), {"a": 6, "c": 2})
        later = self.write("later", Pprof().chain("a", 1).encode())
        self.assertEqual(column(self.report("flat", later, "--base", "profile"), "base_self"),
                         {"a": 7, "b": 4})

    def test_labels_name_threads(self):
        p = Pprof().chain("a", 1, labels={"thread id": "7", "thread.name": "io"})
        p.chain("a", 2, labels={"tid": 8}).chain("b", 4, labels={"thread": "worker"})
        rows = self.report("threads", self.save(p))["rows"]
        self.assertEqual({(r["tid"], r["name"], r["self"]) for r in rows},
                         {(7, "io", 1), (8, "a", 2), (None, "worker", 4)})

    def test_waiting_is_blocked(self):
        p = Pprof().chain("a;runtime.gopark", 1).chain("(idle)", 2).chain("a", 4)
        p.chain("b", 8, labels={"state": "sleeping"})
        self.assertEqual(self.selves("--blocked", "exclude", self.save(p)), {"a": 4})
        p = Pprof("contentions/count", "delay/nanoseconds").chain("a", 1, 5)
        self.assertEqual(self.selves("--blocked", "exclude", self.save(p)), {})


class Damage(PprofCase):
    def test_what_is_missing_is_said(self):
        p = Pprof().chain("a", 1)
        p.location(2, (66, 0))
        p.function(3, "b")
        p.add(5, message(4, 999))
        p.location(4, (4, 0))
        for leaf in 55, 2, 4:
            p.sample([leaf, 1], 2)
        p.sample([1], 1, 1)
        p.add(2, b"\x0a\x01\x80\x10\x01")
        self.assertEqual(self.folded(self.save(p)), {"a": 1, "a;[unknown]": 6})
        said = self.warnings(self.save(p))
        for part in "location 55", "function 66", "string 999", "2 values for 1", "damaged sample":
            self.assertIn(part, said)
        self.refused("--strict", self.save(p), saying="--strict")

    def test_a_cut_file_keeps_its_weights(self):
        whole = LOOM.read_bytes()
        for cut in whole[:-5], whole[:len(whole) // 3], gzip.compress(whole)[:-30]:
            report = self.report("flat", self.write("cut", cut))
            self.assertEqual(report["total"], 80_000_000)
            self.assertTrue(report["warnings"])

    def test_limits(self):
        self.refused("--max-size", "100", LOOM, saying=["limit", "100"])
        p = Pprof().chain("a", 1)
        p.add(2, message(b"\1" * 1_000_001, [1]))
        self.refused(self.save(p), saying="limit of 1,000,000")
        self.refused(self.save(Pprof().chain("a", 2**62).chain("b", 2**62)), saying="64 bits")
