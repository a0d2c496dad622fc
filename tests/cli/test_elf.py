"""ELF files as symbols: tables, stubs, DWARF, separate debug files, and damage."""

import gzip
import json
import os
import random
import re

from binaries import BASE, SOURCE, Compiled, line_of
from harness import column
from wire import Pprof


class Symbols(Compiled):
    def test_inlined_frames_and_lines_from_every_compiler(self):
        for compiler, *flags in (["gcc"], ["gcc", "-gdwarf-4", "-gz"], ["clang"],
                                 ["clang", "-fuse-ld=lld"]):
            with self.subTest(compiler=compiler, flags=flags):
                at = self.compile("prog", *flags, compiler=compiler)
                profile = self.profile({(at["at_inner"], at["after_work"]): 3,
                                        (at["at_hidden"], at["after_hidden"], at["after_work"]): 2})
                self.assertEqual(self.folded(profile, "prog", "--strict"),
                                 {"main;work;middle;inner": 3, "main;work;hidden": 2})
                self.assertIn(
                    f"main prog.c:{line_of('work(argc)')};work prog.c:{line_of('middle(n)')};"
                    f"middle prog.c:{line_of('inner(n + 1)')};inner prog.c:{line_of('at_inner')}",
                    self.folded(profile, "prog", "--by", "line"))
                self.assertEqual(self.selves(profile, "prog", "--no-inline"),
                                 {"work": 3, "hidden": 2})

    def test_a_lambda_has_its_inlined_frames(self):
        source = """namespace n { inline __attribute__((always_inline)) void leaf() {
            __asm__ volatile("at_leaf: nop"); } }
            int main() { auto f = []() __attribute__((noinline)) { n::leaf(); }; f(); }"""
        at = self.compile("prog", compiler="g++", source=source)
        [chain] = self.folded(self.profile({at["at_leaf"]: 1}), "prog", "--raw")
        self.assertRegex(chain, r"^_ZZ4main.*;_ZN1n4leafEv$")

    def test_inlined_call_operators_without_linkage_names_stay_apart(self):
        source = """#define ALWAYS inline __attribute__((always_inline))
            namespace {
            struct A { ALWAYS void operator()() { __asm__ volatile("at_a: nop"); } };
            struct B { ALWAYS void operator()() { __asm__ volatile("at_b: nop"); } };
            }
            int main() { A()(); B()(); }"""
        at = self.compile("prog", compiler="g++", source=source)
        rows = self.report("flat", self.profile({at["at_a"]: 2, at["at_b"]: 1}), "prog")["rows"]
        self.assertEqual([(row["name"], row["self"]) for row in rows[:2]],
                         [("(anonymous namespace)::A::operator()", 2),
                          ("(anonymous namespace)::B::operator()", 1)])

    def test_stubs_are_named_after_what_they_call(self):
        for flags in ([], ["-fcf-protection", "-Wl,-z,ibtplt"], ["-fuse-ld=lld"]):
            with self.subTest(flags=flags):
                self.compile("prog", *flags)
                stub = re.search(r"(\w+) <puts@plt>:", self.tool("objdump", "-d", "prog"))
                self.assertEqual(self.selves(self.profile({int(stub[1], 16) + 4: 1}), "prog"),
                                 {"puts@plt": 1})

    def test_a_fixed_address_program_counts_from_its_image_base(self):
        at = self.compile("prog", "-no-pie")
        profile = self.profile({at["at_work"] - 0x400000: 1}, base=0x400000)
        self.assertEqual(self.selves(profile, "prog"), {"work": 1})

    def test_anchors_tie_a_console_capture_to_its_program(self):
        at = self.compile("prog", "-Wl,--defsym=__text_start=_start",
                          "-Wl,--defsym=__eh_frame_start=_fini")
        start, length = BASE + 0x123000, at["_fini"] - at["_start"]
        for extra, want in ((0, "work"), (16, f"exe!+0x{at['at_work'] - at['_start']:x}")):
            profile = self.write("p.prof", f"totk-prof 1\nplatform orbis\ntext_start {start:x}\n"
                                 f"text_end {start + length + extra:x}\n"
                                 f"rip {start + at['at_work'] - at['_start']:x} 1\n")
            report = self.report("flat", profile, "prog")
            self.assertEqual(column(report, "self"), {want: 1})
            self.assertEqual("another length" in str(report["warnings"]), extra > 0)

    def test_it_may_be_compressed_piped_or_in_the_search_path(self):
        at = self.compile("lib/prog")
        profile, data = self.profile({at["at_inner"]: 1}), (self.folder / "lib/prog").read_bytes()
        self.assertEqual(self.selves(profile, self.write("z", gzip.compress(data))), {"inner": 1})
        self.assertEqual(self.selves(profile, "-", stdin=data), {"inner": 1})
        self.assertEqual(self.selves(profile, "--symbol-path", "lib"), {"inner": 1})
        profile = self.profile({at["at_inner"]: 1}, module="/lib/prog")
        self.assertEqual(self.selves(profile, "--sysroot", "."), {"inner": 1})

    def test_a_stripped_program_names_only_its_exports(self):
        at = self.compile("prog", "-rdynamic")
        self.tool("strip", "prog")
        profile = self.profile({at["at_work"]: 1, at["at_hidden"]: 2})
        self.assertEqual(self.selves(profile, "prog"),
                         {"work": 1, f"prog!sub_{at['hidden']:x}": 2})
        info = {row["name"]: row["value"] for row in self.report("info", profile, "prog")["rows"]}
        self.assertIn("prog is stripped", info["no symbols in prog"])
        self.assertRegex(info["symbols"], r"^\d+ known, 1 used$")

    def test_the_current_version_of_an_alias_gives_the_name(self):
        self.write("versions", "V1 { }; V2 { global: now; local: *; } V1;")
        source = 'void now(void) {} __asm__(".symver now, old_and_longer@V1");'
        at = self.compile("prog", "-shared", "-Wl,--version-script=versions", source=source)
        self.tool("strip", "prog", "-o", "stripped")
        for file in ("prog", "stripped"):
            self.assertEqual(self.selves(self.profile({at["now"]: 1}), file), {"now": 1})

    def test_a_program_whose_code_is_elsewhere_is_not_used(self):
        self.compile("prog")
        report = self.report("flat", self.profile({0x50000 + i: 1 for i in range(9)}), "prog")
        self.assertIn("outside its code", report["warnings"][0])

    def test_an_object_file_is_refused(self):
        at = self.compile("prog")
        self.tool("gcc", "-c", "src/prog.c")
        self.refused(self.profile({at["work"]: 1}), "prog.o", saying=["prog.o", "an object file"])


class OtherFormats(Compiled):
    BUILD_ID = "00112233445566778899aabbccddeeff00112233"

    def setUp(self):
        super().setUp()
        self.at = self.compile("bin/prog", f"-Wl,--build-id=0x{self.BUILD_ID}")

    def pprof(self, build_id):
        """In this program's code, an address equals its offset in the file."""
        p = Pprof()
        p.mapping(1, "/elsewhere/prog", BASE + 0x1000, BASE + 0x2000, 0x1000, build_id)
        p.location(1, mapping=1, address=BASE + self.at["at_inner"])
        p.location(2, mapping=1, address=BASE + self.at["after_work"] - 1)
        p.sample([1, 2], 3)
        return self.write("cpu.pb", p.encode())

    def test_the_bare_addresses_of_a_pprof_file(self):
        for symbols in ["bin/prog"], ["--symbol-path", "bin"]:
            self.assertEqual(self.folded(self.pprof(self.BUILD_ID), *symbols),
                             {"main;work;middle;inner": 3})

    def test_not_from_another_build(self):
        report = self.report("flat", self.pprof("ff" * 20), "--symbol-path", "bin")
        self.assertEqual(column(report, "self"), {f"prog!+0x{self.at['at_inner']:x}": 3})
        self.assertIn("build", " ".join(report["warnings"]))

    def test_the_bare_addresses_of_a_samply_file(self):
        addresses = [self.at["after_work"] - 1, self.at["at_inner"]]
        thread = {
            "name": "prog", "pid": "1", "tid": 1,
            "stringArray": ["prog", *map(hex, addresses)],
            "samples": {"stack": [1], "time": [0], "length": 1},
            "stackTable": {"frame": [0, 1], "prefix": [None, 0], "length": 2},
            "frameTable": {"func": [0, 1], "address": addresses, "length": 2},
            "funcTable": {"name": [1, 2], "resource": [0, 0], "length": 2},
            "resourceTable": {"name": [0], "lib": [0], "length": 1},
        }
        profile = self.write("samply.json", json.dumps({
            "meta": {"preprocessedProfileVersion": 49, "symbolicated": False, "interval": 1},
            "libs": [{"name": "prog", "path": "/elsewhere/prog", "codeId": self.BUILD_ID}],
            "threads": [thread],
        }))
        self.assertEqual(self.folded(profile, "--symbol-path", "bin"),
                         {"main;work;middle;inner": 1})


class DebugFiles(Compiled):
    def split(self, *flags):
        at = self.compile("prog", *flags)
        self.tool("objcopy", "--only-keep-debug", "prog", "prog.dbg")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=prog.dbg", "prog")
        return self.profile({at["at_inner"]: 1})

    def test_by_build_id(self):
        profile = self.split("-Wl,--build-id=0xabcdef0123456789")
        os.renames(self.folder / "prog.dbg", self.folder / "d/.build-id/ab/cdef0123456789.debug")
        self.assertNotIn("inner", self.selves(profile, "prog"))
        self.assertEqual(self.selves(profile, "prog", "--symbol-path", "d"), {"inner": 1})

    def test_by_link_and_never_of_another_build(self):
        for flag in ("-Wl,--build-id", "-Wl,--build-id=none"):
            with self.subTest(flag=flag):
                profile = self.split(flag)
                self.assertEqual(self.selves(profile, "prog"), {"inner": 1})
                self.compile("prog.dbg", flag, source=SOURCE.replace("done", "other"))
                report = self.report("flat", profile, "prog")
                self.assertRegex(report["rows"][0]["name"], r"^prog!sub_")
                self.assertIn("another build", report["warnings"][0])

    def test_given_alone_or_with_its_program(self):
        profile = self.split()
        os.rename(self.folder / "prog.dbg", self.folder / "other")
        self.assertEqual(self.selves(profile, "other"), {"inner": 1})
        self.assertEqual(self.selves(profile, "other", "prog"), {"inner": 1})

    def test_one_that_was_found_is_never_the_output(self):
        profile = self.split("-Wl,--build-id=0xabcdef0123456789")
        data = (self.folder / "prog.dbg").read_bytes()
        by_id = "d/.build-id/ab/cdef0123456789.debug"
        for path, options in ("prog.dbg", []), (by_id, ["--symbol-path", "d"]):
            with self.subTest(path=path):
                debug = self.write(path, data)
                self.assertEqual(self.selves(profile, "prog", *options), {"inner": 1})
                self.refused(profile, "prog", *options, "-o", path, saying=[path, "is an input"])
                self.assertEqual(debug.read_bytes(), data)
                debug.unlink()

    def test_a_fifo_in_its_place_is_not_opened(self):
        profile = self.split()
        os.remove(self.folder / "prog.dbg")
        os.mkfifo(self.folder / "prog.dbg")
        self.assertNotIn("inner", self.selves(profile, "prog"))


class Damage(Compiled):
    def test_a_cut_file_is_reported_and_names_nothing_wrongly(self):
        at = self.compile("prog")
        profile, data = self.profile({at["at_work"]: 1}), (self.folder / "prog").read_bytes()
        for length in [4, 20, 63, 64, 100, *range(500, len(data), 1500), len(data) - 1]:
            done = self.run_profnav("--export", "folded", profile, self.write("cut", data[:length]),
                                    status=None)
            self.assertIn(done.returncode, (0, 1))
            self.assertRegex(done.err, "cut: .*(cut|damaged)")
            self.assertRegex(done.out, r"^$|^prog!\+0x")

    def test_scribbles_never_crash(self):
        at = self.compile("prog")
        profile = self.profile({at["at_inner"]: 1, (at["at_hidden"], at["after_hidden"]): 1})
        data, rng = (self.folder / "prog").read_bytes(), random.Random(1)
        used = [i for i, byte in enumerate(data) if byte and i >= 4]
        for _ in range(int(os.environ.get("SCRIBBLES", 60))):
            bad = bytearray(data)
            for i in rng.sample(used, 12):
                bad[i] = rng.choice([0, 0xFF, 0x7F, rng.randrange(256)])
            done = self.run_profnav("--report", "annotate", profile, self.write("bad", bad),
                                    status=None)
            self.assertIn(done.returncode, (0, 1), done.err)
            self.assertNotRegex(done.err, "Sanitizer|runtime error")
