"""Windows programs and DLLs as symbols."""

import os
import random

from binaries import Compiled, capture, pe_file
from harness import DEMO, Case, column

CODE = b"\x90" * 0x400


class Built(Case):
    def names(self, offsets, dll):
        """The name of each offset."""
        profile = self.write("p.prof", capture("a.dll", {o: 1 << i for i, o in enumerate(offsets)}))
        selves = self.selves(profile, self.write("a.dll", dll), "--strict")
        return [name for i in range(len(offsets)) for name, w in selves.items() if w >> i & 1]

    def test_the_search_path_names_a_system_call(self):
        exports = [("NtWaitForSingleObject", 0xEBD0), ("NtReadFile", 0xEBF0)]
        self.write("dlls/NTDLL.DLL", pe_file(b"\x90" * 0x70000, exports, image_size=0x361000))
        report = self.report("flat", *DEMO, "--symbol-path", "dlls")
        self.assertEqual(column(report, "self")["NtWaitForSingleObject"],
                         self.selves(*DEMO, "--raw")["ntdll.dll!+0xebe4"])

    def test_a_dll_of_another_size_is_not_used(self):
        self.write("dlls/ntdll.dll", pe_file(b"\x90" * 0x70000, [("Wrong", 0xEBD0)]))
        report = self.report("flat", *DEMO, "--symbol-path", "dlls")
        self.assertNotIn("Wrong", column(report, "self"))
        self.assertIn("not used for ntdll.dll: its image has another size", str(report["warnings"]))
        self.refused(*DEMO, "--map", "ntdll.dll=dlls/ntdll.dll", saying="another size")

    def test_an_export_reaches_as_far_as_its_function_or_a_stub(self):
        dll = pe_file(CODE, [("Long", 0x1000), ("Stub", 0x1200), ("Tiny", 0x1300)],
                      bounds=[(0x1000, 0x1100), (0x1100, 0x1180), (0x1308, 0x1340)],
                      chained=[(0x1380, 0x1390, 0x1000)])
        self.assertEqual(
            self.names([0x10FF, 0x1100, 0x1214, 0x1220, 0x1307, 0x1308, 0x1385], dll),
            ["Long", "a.dll!sub_1100", "Stub", "a.dll!+0x1220", "Tiny", "a.dll!sub_1308", "Long"])

    def test_a_cold_part_is_its_function(self):
        dll = pe_file(CODE, [("Long", 0x1000)], [(0x1000, 0x1100)],
                      chained=[(0x1380, 0x1390, 0x1000)])
        profile = self.write("p.prof", capture("a.dll", {0x1000: 1, 0x1385: 2}))
        rows = self.report("flat", profile, self.write("a.dll", dll))["rows"]
        self.assertEqual([(row["name"], row["self"]) for row in rows], [("Long", 3)])

    def test_coff_symbols_name_what_is_not_exported(self):
        dll = pe_file(CODE, [("Api", 0x1000)], bounds=[(0x1300, 0x1340)],
                      symbols=[("api", 0x1000), ("exactly8", 0x1100), ("a_longer_name", 0x1200)])
        self.assertEqual(self.names([0x10F0, 0x11FF, 0x1200, 0x1310], dll),
                         ["Api", "exactly8", "a_longer_name", "a.dll!sub_1300"])

    def test_damage_is_reported_and_never_crashes(self):
        dll = pe_file(CODE[:0x40], [("Api", 0x1000)], bounds=[(0x1000, 0x1010)],
                      symbols=[("first_function", 0x1010), ("second_function", 0x1020)])
        profile = self.write("p.prof", capture("a.dll", {0x1028: 1}))
        for length in range(0x48, len(dll), 13):
            cut = self.write("a.dll", dll[:length])
            done = self.run_profnav("--export", "folded", profile, cut, status=None)
            self.assertRegex(done.err, "a.dll: .*damaged or cut")
            self.assertRegex(done.out, r"^$|^a.dll!\+0x")
        rng, used = random.Random(1), [i for i, byte in enumerate(dll) if byte and i > 0x44]
        for _ in range(int(os.environ.get("SCRIBBLES", 60))):
            bad = bytearray(dll)
            for i in rng.sample(used, 3):
                at = min(i + rng.randrange(4), len(bad) - 1)
                bad[at] = rng.choice([0, 0xFF, rng.randrange(256)])
            done = self.run_profnav("--report", "annotate", profile, self.write("a.dll", bad),
                                    status=None)
            self.assertIn(done.returncode, (0, 1), done.err)
            self.assertNotRegex(done.err, "Sanitizer|runtime error")


class Linked(Compiled):
    def test_what_a_real_linker_writes(self):
        self.write("a.c", """
            static __attribute__((noinline)) int local(volatile int n) { return n + 1; }
            __declspec(dllexport) int Api(int n) { return local(n) * 3; }""")
        for target in ("x86_64", "i686", "aarch64"):
            with self.subTest(target=target):
                self.tool("clang", f"--target={target}-windows-msvc", "-c", "a.c", "-o", "a.obj")
                self.tool("lld-link", "/dll", "/noentry", "/debug:symtab", "a.obj", "/out:a.dll")
                data = (self.folder / "a.dll").read_bytes()
                at = int.from_bytes(data[0x3C:0x40], "little") + 80
                size = int.from_bytes(data[at:at + 4], "little")
                profile = self.profile({0x1000 + i: 1 for i in range(0, 56, 4)}, "a.dll", size=size)
                self.assertLessEqual({"Api", "local"},
                                     set(self.selves(profile, "a.dll", "--strict")))
