"""Linker maps: every layout, and which map goes to which module."""

import gzip
import shutil
import subprocess

from harness import DEMO, DEMO_MAP, FIXTURES, TOTK, Case, column

MAPS = FIXTURES / "maps"
SMALL = FIXTURES / "symbols"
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
FORMS = {
    "clean": lambda data: data,
    "crlf and blanks": lambda data: data.replace(b"\n", b"  \r\n\r\n"),
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "banner": lambda data: b"Map of the nightly build\n\n" + data.rstrip(),
    "gzip": gzip.compress,
}

# The static function of the second file follows a public one.
SOURCES = {
    "a.c": """
        volatile int sink;
        void second(int);
        int puts(const char *);
        static void first_static(int n) { while (n--) sink += 3; }
        int main(int n) { first_static(n); second(n); return puts(""); }
        void first(int n) { while (n--) sink += 5; }
    """,
    "b.c": """
        extern volatile int sink;
        static void second_static(int n) { while (n--) sink += 7; }
        void second(int n) { second_static(n); }
    """,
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
        for name in BASES:
            for form, saved_as in FORMS.items():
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

    def test_decorated_names_are_demangled_unless_raw(self):
        files = SMALL / "msvc" / "capture", SMALL / "msvc" / "decorated.map"
        plain = "non-virtual thunk to m::C::~C[vector deleting](unsigned int)"
        self.assertEqual(self.selves(*files)[plain], 8)
        self.assertEqual(self.selves("--raw", *files)["??_EC@m@@W7EAAPEAXI@Z"], 8)

    def test_a_cut_map_names_nothing_past_its_end(self):
        cut = self.write("cut.map", DEMO_MAP.read_bytes()[:9000])
        report = self.report("flat", DEMO[0], cut)
        whole = self.selves(*DEMO)
        self.assertIn("cut short", " ".join(report["warnings"]))
        for name, weight in column(report, "self").items():
            if "!+0x" not in name:
                self.assertLessEqual(weight, whole[name], name)


class Bounds(Case):
    """What lies between the functions that a map lists gets none of their names."""

    def check(self, name, expected):
        weights = {offset: 1 << i for i, offset in enumerate(expected)}
        profile = self.write("p.prof", run_profile(MOVED, weights))
        want = {}
        for offset, function in expected.items():
            function = function or f"sample.exe!+{offset:#x}"
            want[function] = want.get(function, 0) + weights[offset]
        for form, saved_as in FORMS.items():
            with self.subTest(map=name, form=form):
                saved = self.write("m", saved_as((SMALL / name).read_bytes()))
                report = self.report("flat", "--raw", profile, saved)
                self.assertEqual((column(report, "self"), report["warnings"]), (want, []))

    def test_gold(self):
        self.check("gnu-ld/gold.map", {
            0xFDF: "_init", 0xFE0: None, 0x1000: "main", 0x10FF: "main", 0x1100: "f_100",
            0x1180: "helper", 0x12DF: "host(int, char)", 0x12E0: None})

    def test_mold(self):
        self.check("mold/game.map", {
            0xFDF: "_init", 0xFE0: None, 0x1000: "main", 0x117F: "f_100", 0x1180: "helper",
            0x12DF: "host(int, char)", 0x12E0: None})

    def test_apple(self):
        self.check("apple-ld/game.map", {
            0x1000: "main", 0x1010: "main", 0x113F: "-[Plot dig:]", 0x1140: None,
            0x12DF: "_Z4hostic", 0x12E0: "puts.stub", 0x12EC: None})

    def test_apple_without_sizes(self):
        self.check("apple-ld/lld.map", {
            0x1000: "main", 0x117F: "f_100", 0x12DF: "_Z4hostic", 0x12E0: None})

    def test_a_symbol_of_lld_ends_with_its_size(self):
        text = (SMALL / "lld-elf" / "game.map").read_text().replace("  80  ", "  40  ")
        profile = self.write("p.prof", run_profile(0x400000, {0x113F: 1, 0x1140: 2}))
        self.assertEqual(self.selves(profile, self.write("m", text)),
                         {"f_100": 1, "sample.exe!+0x1140": 2})

    def test_a_map_that_is_cut_between_lines_says_so(self):
        profile = self.write("p.prof", run_profile(MOVED, {0x1210: 1}))
        for name in "gnu-ld/gold.map", "mold/game.map", "apple-ld/game.map":
            with self.subTest(map=name):
                text = (SMALL / name).read_text()
                cut = self.write("m", text[:text.index("\n", text.index("helper")) + 1])
                report = self.report("flat", profile, cut)
                self.assertIn("cut short", " ".join(report["warnings"]))
                self.assertEqual(column(report, "self"), {"sample.exe!+0x1210": 1})


class Linked(Case):
    """Maps made on the spot, against the program's own symbols."""

    def tool(self, *command):
        return subprocess.run(command, capture_output=True, text=True, check=True,
                              cwd=self.folder, timeout=120).stdout

    def prepare(self, *tools):
        for tool in tools:
            if not shutil.which(tool):
                self.skipTest(f"{tool} is not installed")
        for name, text in SOURCES.items():
            self.write(name, text)

    def functions(self, *nm):
        """The address of each function of SOURCES, and what else nm says of it."""
        rows = [line.split() for line in self.tool(*nm, "p").splitlines()]
        found = {row[-1].lstrip("_"): [int(n, 16) for n in row[:-2]] for row in rows}
        return {name: found[name]
                for name in ("first_static", "main", "first", "second_static", "second")}

    def check(self, base, addresses, unlisted=()):
        weights, want = {}, {}
        for name, of_name in addresses.items():
            for address in of_name:
                weights[address - base] = weight = 1 << len(weights)
                shown = f"sample.exe!+{address - base:#x}" if name in unlisted else name
                want[shown] = want.get(shown, 0) + weight
        report = self.report("flat", self.write("p.prof", run_profile(MOVED, weights)), "p.map")
        self.assertEqual((column(report, "self"), report["warnings"]), (want, []))

    def check_elf(self, linker, fixed_base, lists_statics):
        self.prepare("gcc", "nm", f"ld.{linker}")
        for flags, base in ("-pie", 0), ("-no-pie", fixed_base), ("-pie -ffunction-sections", 0):
            with self.subTest(flags=flags):
                self.tool("gcc", "-w", "-fPIE", f"-fuse-ld={linker}", *flags.split(), *SOURCES,
                          "-o", "p", "-Wl,-Map=p.map")
                ends = {name: (start, start + size - 1)
                        for name, (start, size) in self.functions("nm", "-S").items()}
                is_named = lists_statics or "sections" in flags
                self.check(base, ends, () if is_named else ("first_static", "second_static"))

    def test_gold(self):
        self.check_elf("gold", 0x400000, lists_statics=False)

    def test_mold(self):
        self.check_elf("mold", 0x200000, lists_statics=True)

    def test_ld64_lld(self):
        self.prepare("clang", "llvm-nm", "lld")
        for arch in "arm64", "x86_64":
            self.tool("clang", "-w", f"--target={arch}-apple-macos11", "-c", *SOURCES)
            for kind, base in ("-execute", 1 << 32), ("-dylib", 0):
                with self.subTest(arch=arch, kind=kind):
                    self.tool("lld", "-flavor", "darwin", "-arch", arch, kind, "a.o", "b.o",
                              "-platform_version", "macos", "11", "11", "-undefined",
                              "dynamic_lookup", "-o", "p", "-map", "p.map")
                    self.check(base, self.functions("llvm-nm"))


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
