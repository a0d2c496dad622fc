"""What names a stripped ELF file, and debug information that lies elsewhere or is packed."""

import lzma
import os
import shutil

from binaries import BASE, SOURCE, Compiled
from harness import column


class Bounds(Compiled):
    def stripped(self, name="prog", *flags):
        at = self.compile(name, *flags)
        self.tool("strip", name)
        return at

    def test_each_function_is_a_row_unless_raw(self):
        at = self.stripped()
        profile = self.profile({at["at_work"]: 1, at["at_inner"]: 2, at["at_hidden"]: 4})
        self.assertEqual(self.selves(profile, "prog", "--strict"),
                         {f"prog!sub_{at['work']:x}": 3, f"prog!sub_{at['hidden']:x}": 4})
        self.assertIn(f"prog!+0x{at['at_inner']:x}", self.selves(profile, "prog", "--raw"))

        offset = f"prog!+0x{at['at_inner']:x}"
        self.assertEqual(self.report("flat", profile, "prog", "--focus",
                                     offset.replace("+", r"\+"))["total"], 2)
        self.assertIn(f"prog!sub_{at['work']:x}",
                      self.run_profnav("--report=callers", profile, "prog", "--symbol", offset).out)

    def test_the_name_of_a_whole_library_still_selects_it(self):
        at = self.stripped("lib.so")
        self.write("p.prof", f"totk-prof 1\nbase 1000\nmodule 1000 1000 app\n"
                             f"module {BASE:x} 100000 lib.so\nrip 1004 1\n"
                             f"stack 2 {BASE + at['at_work']:x} 1008\n"
                             f"stack 4 {BASE + at['at_hidden']:x} 1008\n"
                             f"rip {BASE + at['at_work']:x} 2\nrip {BASE + at['at_hidden']:x} 4\n")
        self.assertEqual(self.selves("p.prof", "lib.so", "--match", r"^\[lib\.so\]$"),
                         {f"lib.so!sub_{at['work']:x}": 2, f"lib.so!sub_{at['hidden']:x}": 4})
        self.assertEqual(sum(column(self.report("callers", "p.prof", "lib.so", "--symbol=[lib.so]"),
                                    "total").values()), 6)

    def test_an_address_still_selects_a_function_that_has_got_its_symbol(self):
        at = self.compile("prog")
        profile = self.profile({at["at_work"]: 1, at["at_hidden"]: 2})
        name = f"prog!sub_{at['hidden']:x}"
        self.assertEqual(self.selves(profile, "prog", f"--focus=^{name}$"), {"hidden": 2})
        self.assertIn("hidden", self.run_profnav("--report=callers", profile, "prog",
                                                 "--symbol", name).out)

    def test_the_addresses_of_two_builds_are_not_compared(self):
        at = self.stripped()
        self.stripped("old/prog", "-O0")
        profile = self.profile({at["at_work"]: 1})
        self.assertNotIn("sub_", str(self.selves(profile, "prog", "--base", profile,
                                                 "--base", "old/prog")))
        self.assertIn("sub_", str(self.selves(profile, "prog", "--base", profile, "--base=prog")))

    def test_a_static_that_a_map_leaves_out_is_not_its_neighbour(self):
        at = self.compile("prog", "-O0", "-Wl,-Map=prog.map",
                          source="void first(void) {}\n" + SOURCE)
        self.tool("strip", "prog")
        profile = self.profile({at["at_work"]: 1, at["at_hidden"]: 2})
        self.assertEqual(self.selves(profile, "prog", "prog.map", "--strict"),
                         {"work": 1, f"prog!sub_{at['hidden']:x}": 2})

    def test_a_damaged_table_is_reported(self):
        at = self.stripped()
        self.tool("objcopy", "--dump-section", ".eh_frame=frames", "prog")
        frames, program = ((self.folder / name).read_bytes() for name in ("frames", "prog"))
        self.write("prog", program.replace(frames, b"\xf0\xff\xff\x7f" + frames[4:]))
        report = self.report("flat", self.profile({at["at_work"]: 1}), "prog")
        self.assertIn(".eh_frame is damaged", str(report["warnings"]))
        self.assertEqual(column(report, "self"), {f"prog!+0x{at['at_work']:x}": 1})

    def test_minidebuginfo_adds_to_the_exports(self):
        at = self.compile("prog", "-rdynamic")
        self.tool("objcopy", "--only-keep-debug", "-S", "--keep-symbol=hidden", "prog", "mini")
        self.tool("strip", "prog")
        packed = lzma.compress((self.folder / "mini").read_bytes())
        profile = self.profile({at["at_work"]: 1, at["at_hidden"]: 2}, module="with")
        for size, name, warning in ((len(packed), "hidden", "^.]$"),
                                    (len(packed) - 20, f"with!sub_{at['hidden']:x}", "cut short")):
            self.write("mini.xz", packed[:size])
            self.tool("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "prog", "with")
            report = self.report("flat", profile, "with")
            if "lacks liblzma" in str(report["warnings"]):
                self.skipTest("profnav was built without liblzma")
            self.assertEqual(column(report, "self"), {"work": 1, name: 2})
            self.assertRegex(str(report["warnings"]), warning)


class Elsewhere(Compiled):
    def check(self, at, *args, warning=None):
        report = self.report("flat", self.profile({at["at_inner"]: 1}), *args)
        self.assertEqual(column(report, "self"), {"work" if warning else "inner": 1})
        self.assertRegex(str(report["warnings"]), warning or r"^\[]$")

    def check_cuts(self, at, name, *args):
        whole = (self.folder / name).read_bytes()
        for size in range(0, len(whole), len(whole) // 12):
            self.write(name, whole[:size])
            self.check(at, *args, warning="inlined frames are missing")

    def test_zstd_sections(self):
        at = self.compile("plain")
        self.tool("objcopy", "--compress-debug-sections=zstd", "plain", "prog")
        if "lacks zstd" in self.run_profnav(self.profile({at["at_inner"]: 1}), "prog").err:
            self.skipTest("profnav was built without zstd")
        self.check(at, "prog")
        packed = (self.folder / "prog").read_bytes()
        self.write("prog", packed.replace(b"\x28\xb5\x2f\xfd", b"junk"))
        self.check(at, "prog", warning="a zstd section is damaged")

    def test_split_dwarf(self):
        for version in "-gdwarf-4", "-gdwarf-5":
            with self.subTest(version=version):
                flags = version, "-gsplit-dwarf", f"-fdebug-prefix-map={self.folder}=/gone"
                self.compile("prog", "-O2", *flags)
                [dwo] = self.folder.glob("*.dwo")
                stale = dwo.read_bytes()
                at = self.compile("prog", *flags, source=SOURCE + "int more;")
                self.check(at, "prog")
                self.check_cuts(at, dwo.name, "prog")
                dwo.write_bytes(stale)
                self.check(at, "prog", warning=f"no {dwo.name} of this build")
                dwo.unlink()
                os.mkfifo(dwo)
                self.check(at, "prog", warning=dwo.name)
                dwo.unlink()

    def shared(self, link, source=SOURCE):
        at = self.compile("prog", source=source)
        shutil.copy(self.folder / "prog", self.folder / "twin")
        self.tool("dwz", "-m", "common.debug", "-M", link, "prog", "twin")
        return at

    def test_the_file_that_dwz_shares(self):
        self.check(self.shared("common.debug"), "prog")
        at = self.shared("/usr/lib/debug/.dwz/common.debug")
        self.write("root/usr/lib/debug/.dwz/common.debug",
                   (self.folder / "common.debug").read_bytes())
        (self.folder / "common.debug").unlink()
        self.check(at, "prog", warning="common.debug is not there")
        self.check(at, "prog", "--sysroot", "root")
        self.check(at, "prog", "--symbol-path", "root/usr/lib/debug/.dwz")
        self.assertIn("inner", self.run_profnav("--report=annotate", "p.prof", "prog",
                                                "--symbol=work", "--sysroot=root").out)

    def test_a_shared_file_that_is_cut_or_of_another_build(self):
        self.shared("common.debug", SOURCE.replace("inner(", "other("))
        stale = (self.folder / "common.debug").read_bytes()
        at = self.shared("common.debug")
        self.check_cuts(at, "common.debug", "prog")
        self.write("common.debug", stale)
        self.check(at, "prog", warning="common.debug is of another build")
        self.write("prog", (self.folder / "prog").read_bytes().replace(b"common.debug", bytes(12)))
        self.check(at, "prog", warning="its link to a shared debug file is damaged")
