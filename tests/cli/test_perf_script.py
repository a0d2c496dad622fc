"""The text of perf script."""

import itertools
import random
import shutil
import subprocess
from collections import Counter

from harness import FIXTURES, Case, column

CHAINS = FIXTURES / "formats" / "perf-script" / "chains.txt"
LEAVES = FIXTURES / "formats" / "perf-script" / "leaves.txt"
HEADER = "app  7  1.000000:  1 cycles: "


def frame(name, address=0x1000, module=" (/bin/app)"):
    return f"\t{address:16x} {name}{module}\n"


def record(*names, header=HEADER):
    return header + "\n" + "".join(map(frame, names)) + "\n"


class Records(Case):
    def test_chains(self):
        self.assertEqual(self.folded("--raw", "--strict", "--metric", "samples", CHAINS), {
            "__libc_start_call_main;main;heat": 2,
            "main;libchart.so!+0x1a2b0;do_syscall_64;ext4_read": 1,
            "main;glaze(int);Ptr<void (*)(int)>::operator->": 1,
            "LazyCompile:*get size;La/Pot:::spin;La/Clay:::wet": 1,
            "start_secondary;native_safe_halt": 1,
            "(no stack)": 1,
        })

    def test_each_event_is_a_metric(self):
        first = self.report("flat", CHAINS)
        self.assertEqual((first["metric"], first["unit"], first["total"]),
                         ("cpu-clock", "nanoseconds", 2000000))
        self.assertEqual(self.selves("--metric", "page-faults:u", CHAINS), {"heat": 7})

    def test_categories_and_the_idle_task(self):
        options = "--metric", "samples", "--blocked", "exclude"
        sums = column(self.report("category", *options, CHAINS), "self")
        self.assertEqual([sums[name] for name in ("main program", "kernel", "JIT")], [3, 1, 1])
        self.assertEqual(self.report("flat", *options, CHAINS)["total"], 6)
        busy = self.write("busy", record("native_safe_halt"))
        self.assertEqual(self.report("flat", *options, busy)["total"], 1)

    def test_source_lines_and_modules_of_inlined_frames(self):
        lines = self.run_profnav("--export", "folded", "--by", "line", CHAINS).out
        for position in "ptr.h:9", "glaze.cc:41", "a.js:12":
            self.assertIn(position, lines)
        text = HEADER + "\n" + frame("inner", module=" (inlined)") + frame("outer")
        rows = self.report("flat", self.write("in", text))["rows"]
        self.assertEqual([(row["name"], row["module"]) for row in rows],
                         [("inner", "app"), ("outer", "app")])

    def test_times(self):
        self.assertEqual(self.selves("--range", "101100us:101200us", CHAINS),
                         {"native_safe_halt": 250000})
        text = record("a", header="app 7 5.000000001: cycles:")
        text += record("b", header="app\t7 [000] 5.9540:\t\t1 cycles:")
        self.assertEqual(self.selves("--range", "9ms:10ms", self.write("in", text)), {"b": 1})

    def test_without_chains_totals_are_unknown(self):
        self.assertEqual(self.selves("--strict", LEAVES), {"strike": 300, "zero_page": 400})
        self.refused("--report", "tree", LEAVES, saying="perf record -g")

    def test_any_set_of_fields(self):
        for header, tid, weight in [
            ("java 19983 cycles:", 19983, 1),
            ("pool 3  4103 cycles:", 4103, 1),
            ("7 up: 2.5  4120 cycles:", 4120, 1),
            ("java  4103     250000 cycles:", 4103, 250000),
            ("dd  9/9     [003] cpu/event=0x3c/:", 9, 1),
            (":-1    -1 [000]     1.000000:          5 cycles: ", -1, 5),
            ("app 12 K     2026-01-02 03:04:05.000006     1.000000:  9 cycles:ppp: ", 12, 9),
            ("app 12 [001] 1.000000: sched:sched_switch: prev_comm=a ==> next_prio=120", 12, 1),
            ("app 12 1.000000:  3 page-faults:     7f0000001000 [unknown] (//anon)", 12, 3),
            (" 3082.045877: ", None, 1),
            ("app 20975 ", 20975, 1),
            ("   5000000 ", None, 5000000),
            ("cycles: ", None, 1),
            ("", None, 1),
        ]:
            with self.subTest(header):
                path = self.write("in", record("leaf", "root", header=header) * 3)
                self.assertEqual(self.folded("--strict", path), {"root;leaf": 3 * weight})
                self.assertEqual([r["tid"] for r in self.report("threads", path)["rows"]], [tid])

    def test_a_payload_is_no_frame(self):
        text = "  app 12 [001] 1.000000: kmem:kfree: call_site=add ptr ffff888012345678 5\n"
        self.assertEqual(self.selves(self.write("in", text)), {"(no stack)": 1})

    def test_a_frame_that_looks_like_a_header(self):
        text = "node 31 cycles:\n401000 Script: a.js:1 (/tmp/perf-31.map)\ndd main (/bin/node)\n"
        self.assertEqual(self.folded("--raw", self.write("in", text)), {"main;Script:": 1})

    def test_side_band_records_are_no_samples(self):
        text = "app 7 0.500000: PERF_RECORD_COMM exec: app:7/7\nPERF_RECORD_FINISHED_ROUND\n"
        self.assertEqual(self.selves("--strict", self.write("in", text + record("a"))), {"a": 1})

    def test_repeated_chains_against_a_plain_count(self):
        rng, want, text = random.Random(1), Counter(), []
        for _ in range(6000):
            names = rng.choices("abc", k=rng.randint(1, 5))
            want[";".join(reversed(names))] += 1
            text.append(HEADER + "\n")
            for name in names:
                text.append(frame(name, module=rng.choice([" (/bin/app)"] * 9 + [" (inlined)"])))
                text.append(rng.choice([""] * 20 + ["  a.c:3\n", "\n"]))
            text.append("\n")
        text = "".join(text) + "nonsense\n"
        for ending in "\n", "\r\n":
            path = self.write("in", text.replace("\n", ending))
            self.assertEqual(self.folded(path), want)
            self.assertIn(f"in:{text.count(chr(10))}: ", self.report("flat", path)["warnings"][0])


class Events(Case):
    def test_the_core_types_of_a_hybrid_cpu_are_summed(self):
        text = "".join(record(name, header=f"app 7 1.000000: {period} {event}: ")
                       for name, period, event in [("a", 1, "cpu_atom/cycles/P"),
                                                   ("b", 10, "cpu_core/instructions/P"),
                                                   ("c", 100, "cpu_core/cycles/P")])
        path = self.write("in", text)
        self.assertEqual(self.report("flat", path)["metric"], "cycles")
        self.assertEqual(self.selves(path), {"a": 1, "c": 100})
        self.assertEqual(self.selves(path, "--metric", "samples"), {"a": 1, "c": 1})
        self.assertEqual(self.selves(path, "--metric", "cpu_core/cycles/P"), {"c": 100})
        base = self.write("base", record("c", header="app 7 1.000000: 30 cpu_core/cycles/P: "))
        self.assertEqual(self.selves(base, "--metric", "cycles"), {"c": 30})

    def test_events_that_explain_waits_yield_to_others_as_the_default(self):
        for *extras, wanted in [("sched:sched_waking", "sched:sched_switch", "cpu-clock"),
                                ("context-switches", "offcpu-time", "cycles"),
                                ("sched:sched_wakeup_new", "sched:sched_switch")]:
            text = "".join(record(name, header=f"app 7 1.000000: 5 {event}: ") for name, event in
                           [("extra", extra) for extra in extras] + [("wanted", wanted)] * 2)
            path = self.write("in", text)
            self.assertEqual(self.report("flat", path)["metric"], wanted)
            self.assertEqual(self.selves(path, "--metric", "samples"), {"wanted": 2})

    def test_time_off_the_cpu(self):
        for thread, end in ("7", "18446744069.414584"), ("", "18446744069.414584320"):
            text = record("work", header=f"app {thread} 2.000000: 1000 cpu-clock: ")
            text += record("long", header=f"app {thread} 2.700000: 600000000 offcpu-time: ")
            text += record("short", header=f"app {thread} {end}: 3000 offcpu-time: ")
            options = self.write("in", text), "--strict", "--metric", "offcpu-time"
            self.assertEqual(self.report("flat", *options)["unit"], "nanoseconds")
            self.assertEqual(self.selves(*options), {"long": 600000000, "short": 3000})
            self.assertEqual(self.selves(*options, "--blocked", "exclude"), {})
            self.assertEqual(self.selves(*options, "--range", "0ms:250ms"), {"long": 150000000})


class MemoryFields(Case):
    AFTER = f"{0:16x}", f"{0x1ab2c3000:16x} 2M 4K", " N/A", " N/A 4K", f"{0:16x} 1G"
    BEFORE = (f"{0x7ffc0000:16x} [unknown] (//anon){0x1e05080021:16x} "
              f"|OP LOAD|LVL L1 hit|SNP None|TLB N/A|LCK No|BLK  N/A{30:16}")

    def test_they_are_no_part_of_a_name(self):
        for before, module, after in itertools.product(
            ("", self.BEFORE), ("", " (/bin/app)", " (/bin/app)\n  app.c:3"), self.AFTER
        ):
            with self.subTest(before=before, module=module, after=after):
                path = self.write("in", f"{HEADER}{before} {0x401010:16x} f{module}{after}\n" * 2)
                self.assertEqual(self.selves("--strict", path), {"f": 2})

    def test_the_address_of_the_data_is_no_frame(self):
        path = self.write("in", f"{HEADER}{self.BEFORE}{self.AFTER[1]}\n")
        self.assertEqual(self.selves("--strict", path), {"(no stack)": 1})
        path = self.write("in", f"app {self.BEFORE} {0x401010:16x} f (/bin/app){self.AFTER[1]}\n")
        self.assertEqual(self.selves("--strict", path), {"f": 1})

    def test_under_a_chain_they_end_the_record(self):
        for header, after in itertools.product((HEADER, HEADER + self.BEFORE, ""), self.AFTER):
            with self.subTest(header=header, after=after):
                text = "".join(record(leaf, "main", header=header)[:-1] + after + "\n"
                               for leaf in "aaba")
                self.assertEqual(self.folded("--strict", self.write("in", text)),
                                 {"main;a": 3, "main;b": 1})


class Identity(Case):
    JIT = " (/tmp/jitted-7-1.so)"

    def rows(self, *frames):
        text = "".join(f"{HEADER}\n{frame(name, module=module)}{source}\n"
                       for name, module, source in frames)
        return self.report("flat", self.write("in", text))["rows"]

    def test_source_rows_do_not_part_a_function(self):
        for name, module in ("f", " (/bin/app)"), ("f", self.JIT), ("JS:*f a.js:1:1", self.JIT):
            rows = self.rows(*((name, module, row) for row in ("  a.js:3\n", "  b.h:9\n", "")))
            self.assertEqual([row["self"] for row in rows], [3])
            self.assertIn("b.h:9", self.run_profnav("--export=folded", "--by=line", "in").out)

    def test_v8_functions_of_one_name_stay_apart(self):
        names = "JS:*f a.js:1:1", "JS:~f a.js:1:1", "JS:*f a.js:8:1", "JS:*f b.js:1:1"
        rows = self.rows(*((name, self.JIT, "  c.js:2\n") for name in names))
        self.assertEqual(sorted((row["file"], row["self"]) for row in rows),
                         [("a.js", 1), ("a.js", 2), ("b.js", 1)])


class Damage(Case):
    def read(self, text):
        path = self.write("in", text)
        return self.folded(path), self.report("flat", path)["warnings"]

    def test_a_damaged_frame_costs_its_line(self):
        for bad in "garbage\n", frame("b", module=" (/bin/a"), frame("b", module=" ([k])/x.so)"):
            stacks, warnings = self.read((HEADER + "\n" + frame("a") + bad + frame("c") + "\n") * 2)
            self.assertEqual((stacks, len(warnings)), ({"c;a": 2}, 2))
            self.assertIn("in:8: ", warnings[1])

    def test_frames_of_a_damaged_header_join_no_other_record(self):
        stacks, warnings = self.read(record("a") + record("b", header="app 7 1.0") + record("c"))
        self.assertEqual((stacks, len(warnings)), ({"a": 1, "c": 1}, 2))

    def test_stray_frames_go_the_same_way_in_a_file_and_a_pipe(self):
        for indent, last in ("", {"a": 2}), ("  ", {"a": 1, "b;a": 1}):
            text = (record("a") + HEADER + "\n" + indent + record("a") + "\n\n\n" + frame("b"))
            want = {"(no stack)": 1, **last}
            self.assertEqual(self.folded(self.write("in", text)), want)
            self.assertEqual(self.folded("-", stdin=text.encode()), want)

    def test_a_cut_record_is_left_out(self):
        for tail in "app  7  1.0", HEADER, record("b", "c")[:-6], record("b", "c")[:-14]:
            stacks, warnings = self.read(record("a") + tail)
            self.assertEqual(stacks, {"a": 1})
            self.assertIn("cut short", warnings[0])

    def test_limits(self):
        deep = self.write("deep", HEADER + "\n" + "\t1 a (/b)\n" * 1000001)
        self.refused(deep, saying=["limit", "1,000,000"])
        heavy = record("a", header=f"app 7 1.000000: {2**62} cycles:") * 2
        self.refused(self.write("heavy", heavy), saying="64 bits")


class Recorded(Case):
    def test_a_planted_function_is_on_top(self):
        if not shutil.which("perf") or not shutil.which("cc"):
            self.skipTest("perf or cc is missing")
        self.write("hot.c", """
            void planted(void) { for (volatile long i = 0; i < 200000000; i++) {} }
            int main(void) { planted(); return 0; }""")
        run = {"cwd": self.folder, "env": self.env, "capture_output": True, "timeout": 60}
        subprocess.run(["cc", "-O0", "-o", "hot", "hot.c"], check=True, **run)
        command = "perf record -o perf.data -N -g -e cpu-clock:u -F 999 ./hot"
        if subprocess.run(command.split(), **run).returncode:
            self.skipTest("perf record is refused here")
        for fields in [], ["-F", "ip,sym"], ["-F", "+pid", "--header", "--ns"], ["-G"]:
            with self.subTest(fields):
                text = subprocess.run(["perf", "script", "-i", "perf.data", *fields],
                                      check=True, **run).stdout
                report = self.report("flat", "--strict", "-", stdin=text)
                self.assertEqual(report["rows"][0]["name"], "planted")
                self.assertGreater(report["rows"][0]["self"], report["total"] / 2)
