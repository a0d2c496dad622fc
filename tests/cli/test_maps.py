"""Linker maps: every layout, and which map goes to which module."""

import gzip
import shutil

from harness import DEMO, DEMO_MAP, FIXTURES, TOTK, Case, column

MAPS = FIXTURES / "maps"
MOVED = 0x7FF6_0000_0000
# The image base in each map, and where the image ran.
BASES = {
    "gnu-elf.map": (0, MOVED),
    "nm-n.txt": (0, MOVED),
    "nm-nSC.txt": (0, MOVED),
    "lld-elf.map": (0x200000, 0x200000),
    "gnu-pe.map": (0x1_4000_0000, MOVED),
    "lld-coff.map": (0, MOVED),
    "lld-msvc.map": (0x1_4000_0000, MOVED),
}


def run_profile(base, weights):
    rips = "".join(f"rip {base + offset:x} {n}\n" for offset, n in weights.items())
    return f"totk-prof 1\nbase {base:x}\nmodule {base:x} 100000 sample.exe\n{rips}"


class Layouts(Case):
    def check_layout(self, name, saved_as):
        linked, base = BASES[name]
        aliases = {}
        for line in (MAPS / "expected" / name).with_suffix(".tsv").read_text().splitlines():
            address, symbol = line.split("\t")
            aliases.setdefault(int(address, 16) - linked, []).append(symbol)
        weights = {offset: 1 + rank for rank, offset in enumerate(aliases)}
        profile = self.write("p.prof", run_profile(base, weights))
        saved = self.write("m", saved_as((MAPS / name).read_bytes()))
        report = self.report("flat", "--raw", profile, saved)
        got, want = column(report, "self"), {}
        for offset, names in aliases.items():
            chosen = next((n for n in names if n in got), names[0])
            want[chosen] = want.get(chosen, 0) + weights[offset]
        self.assertEqual((got, report["warnings"]), (want, []))

    def test_every_symbol_is_found_however_the_map_was_saved(self):
        forms = {
            "clean": lambda data: data,
            "crlf and blanks": lambda data: data.replace(b"\n", b"  \r\n\r\n"),
            "utf-16": lambda data: data.decode().encode("utf-16"),
            "banner": lambda data: b"Map of the nightly build\n\n" + data.rstrip(),
            "gzip": gzip.compress,
        }
        for name in BASES:
            for form, saved_as in forms.items():
                with self.subTest(map=name, form=form):
                    self.check_layout(name, saved_as)

    def test_gnu_statics_are_not_blamed_on_the_symbol_before(self):
        profile = self.write("p.prof", run_profile(MOVED, {0x10C0: 1, 0x1150: 2, 0x1381: 4}))
        self.assertEqual(
            self.selves(profile, MAPS / "gnu-elf.map"),
            {"sample.exe!+0x10c0": 1, "local_helper": 2, "(anonymous namespace)::hidden(int)": 4},
        )

    def test_gnu_headings_may_be_in_any_language(self):
        profile = self.write("p.prof", run_profile(MOVED, {0x1150: 2}))
        text = (MAPS / "gnu-elf.map").read_text()
        text = text[text.index("*default*"):].replace("Linker script and memory map", "Mémoire")
        self.assertEqual(self.selves(profile, self.write("fr.map", f"Nom  Origine\n{text}")),
                         {"local_helper": 2})

    def test_the_msvc_map_agrees_with_the_lld_map(self):
        self.assertEqual(self.selves(DEMO[0], TOTK / "demo.msvc.map")["rt_anim_blend"], 554)

    def test_a_cut_map_names_nothing_past_its_end(self):
        cut = self.write("cut.map", DEMO_MAP.read_bytes()[:9000])
        report = self.report("flat", DEMO[0], cut)
        whole = self.selves(*DEMO)
        self.assertIn("cut short", " ".join(report["warnings"]))
        for name, weight in column(report, "self").items():
            if "!+0x" not in name:
                self.assertLessEqual(weight, whole[name], name)


class Choosing(Case):
    def setUp(self):
        super().setUp()
        self.profile = shutil.copy(DEMO[0], self.folder)

    def test_a_map_goes_to_the_module_with_its_stem(self):
        got = self.selves(TOTK / "gpudrv.map", *DEMO)
        self.assertNotIn("[gpudrv.dll]", got)
        self.assertEqual(got["rt_anim_blend"], 554)

    def test_the_option_says_otherwise(self):
        other = self.write("driver.txt", (TOTK / "gpudrv.map").read_bytes())
        self.assertEqual(
            self.selves(*DEMO, "--map", f"GPUDRV.DLL={other}"),
            self.selves(*DEMO, TOTK / "gpudrv.map"),
        )
        self.refused(*DEMO, "--map", f"no.dll={other}", saying="no module 'no.dll'")

    def test_the_search_path_finds_maps_by_stem(self):
        shutil.copy(TOTK / "gpudrv.map", self.folder)
        self.assertNotIn("[gpudrv.dll]", self.selves(*DEMO, "--symbol-path", self.folder))

    def test_the_only_map_beside_the_profile_is_guessed(self):
        shutil.copy(DEMO_MAP, self.folder)
        self.write("demo.txt", "notes\n")
        done = self.run_profnav("--report", "flat", self.profile)
        self.assertIn("demo.map (guessed)", done.out)
        self.assertIn("rt_anim_blend", done.out)
        self.assertIn("guessed the map", done.err)

    def test_among_several_none_is_guessed(self):
        shutil.copy(DEMO_MAP, self.folder)
        shutil.copy(TOTK / "demo-after.map", self.folder)
        done = self.run_profnav("--report", "flat", self.profile)
        self.assertIn("demo.exe!+0x", done.out)
        self.assertIn("add the linker map", done.err)
        self.assertIn("demo-after.map, demo.map", done.err)

    def test_a_map_that_plainly_does_not_fit(self):
        wrong = self.write("other.map", (TOTK / "gpudrv.map").read_bytes())
        self.assertIn("does not fit demo.exe", self.run_profnav(self.profile, wrong).err)
        self.refused("--strict", self.profile, wrong, saying="does not fit")

    def test_two_maps_for_one_module_are_refused(self):
        self.refused(*DEMO, TOTK / "demo-after.map", saying="would both name demo.exe")

    def test_captures_of_two_builds_each_take_their_map(self):
        got = self.selves(*DEMO, TOTK / "chains-after.prof", TOTK / "demo-after.map")
        self.assertEqual(got["rt_anim_blend"], 554 + 1036)

    def test_a_map_alone_asks_for_its_capture(self):
        self.refused(DEMO_MAP, saying="give the capture")
