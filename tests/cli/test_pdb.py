"""PDB files as symbols."""

import gzip
import json
import os
import random
import re
import struct

from binaries import BASE, Compiled, capture, pe_file
from harness import FIXTURES, Case, column
from pdbs import (DEBUG_ID, codeview, cold_part, function, game, lines, pdb_file, public,
                  subsection)
from wire import Pprof

OTHER = bytes(16)


def named(report):
    return {name: n for name, n in column(report, "self").items() if "a.dll" not in name}


def dll(exports=(), bounds=(), **record):
    return pe_file(b"\x90" * 0x1000, exports, bounds, codeview=codeview(**record))


class Contents(Case):
    def rows(self, offsets, pdb, *args):
        profile = self.write("p.prof", capture("a.dll", {o: 1 << i for i, o in enumerate(offsets)}))
        report = self.report("flat", "--raw", "--strict", profile, self.write("a.pdb", pdb), *args)
        return [row for row in report["rows"] if row["self"]]

    def names(self, offsets, pdb, *args):
        """The name of each offset; None where it has none."""
        rows = self.rows(offsets, pdb, *args)
        return [None if "!" in row["name"] else row["name"]
                for i in range(len(offsets)) for row in rows if row["self"] >> i & 1]

    def lines(self, offsets, pdb):
        places = [re.search(r"\w\.\w:\d+$", name) for name in self.names(offsets, pdb, "--by=line")]
        return [place and place[0] for place in places]

    def test_functions_thunks_and_public_symbols(self):
        for size in (512, 4096, 32768):
            self.assertEqual(
                self.names([0x101F, 0x1020, 0x1045, 0x1046, 0x105F], game(block_size=size)),
                ["main", "?step@@YAXXZ", "Sleep", None, "memcpy"])

    def test_a_cold_part_or_a_trampoline_is_its_function(self):
        rows = self.rows([0x1000, 0x1049, 0x1020, 0x180F], game())
        self.assertEqual([(row["name"], row["self"]) for row in rows],
                         [("?step@@YAXXZ", 12), ("main", 3)])
        chain = cold_part(0x1200, 8, 0x1104) + cold_part(0x1100, 8, 0x1004)
        circle = cold_part(0x1300, 8, 0x1300)
        pdb = pdb_file([(function("f", 0x1000, 8) + chain + circle, b"")])
        self.assertEqual([row["self"] for row in self.rows([0x1300, 0x1000, 0x1200], pdb)], [6, 1])

    def test_functions_of_one_name_stay_apart(self):
        for path in ("C:\\src\\a.c", "/src/a.c"):
            module = (function("f", 0x1000, 8) + function("f", 0x1010, 8),
                      lines(0x1000, 8, (0, [(0x1000, 1)])) + lines(0x1010, 8, (0, [(0x1010, 2)])))
            rows = self.rows([0x1000, 0x1007, 0x1010], pdb_file([module], files=[path]))
            self.assertEqual([(row["name"], row["self"]) for row in rows], [("f", 4), ("f", 3)])

    def test_folded_functions_have_the_name_and_lines_of_one(self):
        def piece(line):
            return lines(0x1000, 8, (0, [(0x1000, line)]))
        pdb = pdb_file([(function("dropped", 0x1000, 8, section=0), b""),
                        (function("f", 0x1000, 8) + function("longer", 0x1000, 8),
                         piece(1) + piece(2)), (function("longest", 0x1000, 8), piece(3))])
        self.assertEqual((self.names([0x1004], pdb), self.lines([0x1004], pdb)), (["f"], ["a.c:1"]))

    def test_a_function_has_the_parameters_of_its_own_public_symbol(self):
        for plain, publics, name in (
            ("A::f", ["?g@A@@QEAAXXZ", "?f@A@@QEBAHH@Z", "?f@B@@QEAAXXZ"], "?f@A@@QEBAHH@Z"),
            ("f<int const *>", ["??$f@PEBH@@YAXPEBH@Z"], "??$f@PEBH@@YAXPEBH@Z"),
            ("A::operator()", ["??RA@@QEAAXH@Z"], "??RA@@QEAAXH@Z"),
            ("A::operator<", ["??OA@@QEAA_NH@Z", "??MA@@QEAA_NH@Z"], "??MA@@QEAA_NH@Z"),
            ("A::~A", ["??_GA@@UEAAPEAXI@Z"], "??_GA@@UEAAPEAXI@Z"),
            ("f", ["?folded@@YAXXZ", "?f@@nonsense"], "f"),
        ):
            pdb = pdb_file([(function(plain, 0x1000, 8), b"")],
                           b"".join(public(each, 0x1000) for each in publics))
            self.assertEqual(self.names([0x1004], pdb), [name])

    def test_a_function_starts_at_one_place_with_or_without_the_program(self):
        pdb = pdb_file([(function("f", 0x1000, 8) + function("f", 0x1010, 8), b"")])
        files = self.write("p.prof", capture("a.dll", {0x1000: 1, 0x1010: 2})), "a.pdb"
        self.write("a.pdb", pdb)
        for program in [], [self.write("a.dll", dll())]:
            self.assertIn("f (0x1010)", self.run_profnav("--report=flat", *files, *program).out)

    def test_a_public_symbol_ends_with_its_object_files_code(self):
        pdb = pdb_file([], public("a", 0x1000) + public("b", 0x1010) + public("c", 0x1100)
                       + public("data", 0x1080, section=2), shares=[(0x1000, 0x20), (0x1020, 0x40)])
        self.assertEqual(self.names([0x100F, 0x101F, 0x1020, 0x1080, 0x1FFF], pdb),
                         ["a", "b", None, None, "c"])

    def test_the_program_adds_bounds_where_no_record_has_them(self):
        pdb = pdb_file([(function("f", 0x1000, 0x40), b"")], public("g", 0x1100))
        program = self.write("a.dll", pe_file(
            b"\x90" * 0x1000, [("Exported", 0x1000)], codeview=codeview(),
            bounds=[(0x1000, 0x1010), (0x1010, 0x1040), (0x1100, 0x1120), (0x1120, 0x1140)],
            chained=[(0x1200, 0x1210, 0x1100)]))
        self.assertEqual(self.names([0x1000, 0x1010, 0x111F, 0x1120, 0x1200], pdb, program),
                         ["f", "f", "g", None, "g"])

    def test_names_of_c_lose_their_underscore_on_x86(self):
        pdb = pdb_file([(function("_f", 0x1000, 8), b"")], public("_g", 0x1010), machine=0x14C)
        self.assertEqual(self.names([0x1000, 0x1010], pdb), ["_f", "g"])

    def test_lines(self):
        self.assertEqual(self.lines([0x1007, 0x1008, 0x100F, 0x101F, 0x1805, 0x1050], game()),
                         ["a.c:3", "b.h:40", "b.h:40", "a.c:5", "a.c:12", None])
        rows = [(0x1004, 1), (0x1004, 2), (0x1008, 0xFEEFEE), (0x100C, 0xF00F00), (0x1010, 9)]
        tables = subsection(0x800000F2, b"odd") + lines(0x1000, 0x18, (0, rows), (1, [(0x1014, 7)]),
                                                        columns=True)
        self.assertEqual(self.lines([0x1000, 0x1004, 0x1008, 0x100C, 0x1013, 0x1017, 0x1018],
                                    pdb_file([(function("f", 0x1000, 0x20), tables)])),
                         [None, "a.c:2", None, None, "a.c:9", "b.h:7", None])

    def test_only_the_lines_of_sampled_modules_are_read(self):
        pdb = pdb_file([(function("f", 0x1000, 8), lines(0x1000, 8, (0, [(0x1000, 1)]))),
                        (function("g", 0x1010, 8), lines(0x1010, 8, (9, [(0x1010, 1)])))])
        self.assertEqual(self.lines([0x1000], pdb), ["a.c:1"])
        profile = self.write("p.prof", capture("a.dll", {0x1010: 1}))
        self.refused("--strict", profile, "a.pdb", saying=["a.pdb: ", "name of a source file"])
        self.assertEqual(self.selves(profile, "a.pdb"), {"g": 1})

    def test_no_public_symbol_runs_on_over_lost_records(self):
        pdb = pdb_file([(b"\0\0\0\0" + function("lost", 0x1010, 8), b"")], public("g", 0x1000))
        report = self.report("flat", self.write("p.prof", capture("a.dll", {0x1010: 1})),
                             self.write("a.pdb", pdb))
        self.assertEqual(named(report), {})
        self.assertIn("a.pdb: the PDB is damaged in its symbols", str(report["warnings"]))

    def test_other_kinds_are_refused_with_a_reason(self):
        profile = self.write("p.prof", capture("a.dll", {0x1000: 3}))
        for data, reason in [(game(omap=bytes(8)), "OMAP"), (game()[:-1], "cut short"),
                             (b"Microsoft C/C++ program database 2.00\r\n\x1aJG\0\0", "2.0"),
                             (b"Microsoft MSFZ Container\r\n\x1aALD\0\0", "MSFZ"),
                             (b"BSJB\1\0\1\0\0\0\0\0", "portable"),
                             (b"MSCF\0\0\0\0\1\2", "cabextract")]:
            with self.subTest(reason):
                self.refused(profile, self.write("in/a.pd_", data), saying=["a.pd_: ", reason])
                report = self.report("flat", profile, "--symbol-path", "in")
                self.assertEqual(named(report), {})
                self.assertRegex(report["warnings"][0], f"in/a.pd_: .*{reason}")

    def test_damage_never_crashes(self):
        pdb, rng = game(), random.Random(1)
        files = [self.write("p.prof", capture("a.dll", {0x1008: 2, 0x1050: 1, 0x1804: 1})),
                 self.write("a.dll", dll())]
        used = [i for i, byte in enumerate(pdb) if byte and i >= 32]
        for _ in range(int(os.environ.get("SCRIBBLES", 60))):
            bad = bytearray(pdb)
            for i in rng.sample(used, 2):
                bad[i + rng.randrange(4)] = rng.choice([0, 0xFF, rng.randrange(256)])
            self.write("a.pdb", bad)
            done = self.run_profnav("--report", "annotate", *files)
            self.assertNotRegex(done.err, "Sanitizer|runtime error")

    def test_the_fixture_is_what_its_builder_writes(self):
        self.assertEqual((FIXTURES / "symbols/pdb/game.pdb").read_bytes(), game(image_size=0x3000))


class Finding(Case):
    def setUp(self):
        super().setUp()
        self.profile = self.write("p.prof", capture("a.dll", {0x1000: 1, 0x1020: 2}))

    def assert_used(self, *args):
        report = self.report("flat", self.profile, *args)
        self.assertEqual((named(report), report["warnings"]), ({"main": 1, "step()": 2}, []))

    def assert_not_used(self, *args, saying):
        report = self.report("flat", self.profile, *args)
        self.assertEqual(named(report), {})
        self.assertEqual(sum(saying in line for line in report["warnings"]), 1, report["warnings"])

    def use_firefox(self, **lib):
        self.profile = self.write("p.json", json.dumps({
            "meta": {"preprocessedProfileVersion": 49, "interval": 1, "categories": []},
            "libs": [{"name": "a.dll", "path": "C:\\a.dll", **lib}],
            "threads": [{
                "tid": 1, "stringArray": ["a.dll", "0x1000", "0x1020"],
                "resourceTable": {"lib": [0], "name": [0]},
                "funcTable": {"name": [1, 2], "resource": [0, 0]},
                "frameTable": {"func": [0, 1], "address": [0x1000, 0x1020]},
                "stackTable": {"prefix": [None, None], "frame": [0, 1]},
                "samples": {"stack": [0, 1, 1], "time": [0, 1, 2]}}]}))

    def use_pprof(self, build_id):
        profile = Pprof()
        profile.mapping(1, "a.dll", 0x400000, 0x402000, build_id=build_id)
        for count, address in [(1, 0x401000), (2, 0x401020)]:
            profile.location(count, mapping=1, address=address)
            profile.sample([count], count)
        self.profile = self.write("p.pb", profile.encode())

    def test_given_alone_or_with_the_program(self):
        self.assert_used(self.write("x/any.pdb.gz", gzip.compress(game())))
        self.assert_used("x/any.pdb.gz", self.write("a.dll", dll()))
        self.assert_used("x/any.pdb.gz", "--symbol-path", ".")

    def test_it_goes_with_its_program_whatever_its_name_and_size(self):
        self.write("p.prof", self.profile.read_text().replace(
            f"base {BASE:x}", "base 400000\nmodule 400000 9000 b.exe"))
        self.assert_used(self.write("x/b.pdb", game(image_size=0x9000)), self.write("a.dll", dll()))
        self.write("p.prof", capture("a.dll", {0x1000: 1}, size=0x9000))
        self.assert_not_used("x/b.pdb", "a.dll", saying="b.pdb: not used")

    def test_beside_the_program_by_the_recorded_name_or_the_modules(self):
        for folder, name in [("x", "linked.pdb"), ("y", "a.pdb")]:
            self.write(f"{folder}/{name}", game())
            self.assert_used(self.write(f"{folder}/a.dll", dll(path="C:\\out\\linked.pdb")))
        self.assert_used(self.write("a.dll", dll(path=str(self.folder / "x/linked.pdb"))))

    def test_in_the_search_path(self):
        self.write("x/A.PDB", game())
        self.write("x/a.core.pdb", game(guid=OTHER))
        self.assert_used("--symbol-path", "x")
        self.write("y/Linked.pdb", game())
        self.assert_used("--symbol-path", "y", self.write("a.dll", dll(path="linked.pdb")))

    def test_in_a_symbol_store_past_another_build(self):
        self.write(f"store/a.pdb/{DEBUG_ID}/a.pdb", game())
        self.write("a.pdb", game(guid=OTHER))
        self.assert_used("--symbol-path", "store", self.write("a.dll", dll()))

    def test_the_program_refuses_another_guid_or_age(self):
        program, saying = self.write("x/a.dll", dll()), "a.pdb: not used for a.dll: its GUID or age"
        for other in (game(guid=OTHER), game(age=0x10)):
            self.assert_not_used(program, self.write("y/a.pdb", other), saying=saying)
            self.assert_not_used(program, "--symbol-path", "y", saying=saying)
            self.assert_not_used("y/a.pdb", "--symbol-path", "x", saying=saying)
        self.write("x/a.pdb", game(age=2))
        self.assert_not_used(program, saying=saying)
        self.assert_not_used(program, "x/a.pdb", saying=saying)
        self.assert_not_used(self.write("a.dll", pe_file(b"\x90" * 0x40, [])), "y/a.pdb",
                             saying="linked without a PDB")

    def test_without_the_program_the_image_size_tells(self):
        saying = "a.pdb: not used for a.dll: its image has another size"
        self.assert_not_used(self.write("x/a.pdb", game(image_size=0x101000)), saying=saying)
        self.assert_not_used("--symbol-path", "x", saying=saying)

    def test_one_that_was_found_by_its_size_alone_is_a_guess(self):
        def is_guessed(*args):
            return "(guessed)" in self.run_profnav("--report=info", self.profile, *args).out

        self.write("x/a.pdb", game())
        self.assertTrue(is_guessed("--symbol-path=x"))
        self.assertFalse(is_guessed("x/a.pdb"))
        self.assertFalse(is_guessed(self.write("x/a.dll", dll())))
        self.assertTrue(is_guessed("--symbol-path=x"))
        self.use_pprof(DEBUG_ID)
        self.assertFalse(is_guessed("--symbol-path=x"))

    def test_addresses_that_plainly_do_not_fit(self):
        starts = range(0x1000, 0x1400, 0x100)
        records = b"".join(function(f"f{at:x}", at, 8) for at in starts)
        self.write("a.pdb", pdb_file([(records, b"")]))
        for chains, fits in (
            ([(at, at + 8) for at in starts], True),  # after a call that does not return
            ([at + 0x80 for at in starts], True),  # in code without debug information
            ([at + 8 for at in starts], False), ([(at + 4, at) for at in starts], False),
            ([*range(0x1000, 0x1008), 0x2000, 0x2001], False),
        ):
            self.write("p.prof", capture("a.dll", dict.fromkeys(chains, 1)))
            self.assertRegex(" ".join(self.report("flat", self.profile, "a.pdb")["warnings"]),
                             "^$" if fits else "^a.pdb: the PDB does not fit a.dll")

    def test_a_symbol_store_below_the_search_path(self):
        self.write(f"d/x/store/a.pdb/{DEBUG_ID}/a.pdb", game())
        self.write(f"d/x/store/a.pdb/{'0' * 33}/a.pdb", game(guid=OTHER))
        self.assert_used("--symbol-path", "d", self.write("a.dll", dll()))

    def test_of_two_builds_that_fit_neither_is_picked(self):
        self.write("x/a.pdb", game())
        self.write("y/a.pdb", game())
        self.write("z/a.pdb", game(guid=OTHER))
        self.assert_used("--symbol-path=x", "--symbol-path=y")
        self.assert_not_used("--symbol-path=x", "--symbol-path=z", saying="from z/a.pdb")

    def test_the_ids_of_a_firefox_profile(self):
        self.write(f"store/k.pdb/{DEBUG_ID}/k.pdb", game())
        self.write("x/a.pdb", game(guid=OTHER))
        self.use_firefox(debugName="k.pdb", breakpadId=DEBUG_ID, codeId="5E4BE250100000")
        self.assert_used("--symbol-path=x", "--symbol-path=store")
        self.assert_not_used("x/a.pdb", saying="GUID or age differs")
        self.use_firefox(debugName="k.pdb", breakpadId=DEBUG_ID)
        self.assert_not_used(self.write("x/a.dll", dll(guid=OTHER)), saying="a.dll: not used")
        self.use_firefox(debugName="a.pdb", breakpadId="0" * 33, codeId="5E4BE250100000")
        self.assert_used("x/a.pdb")

    def test_the_build_id_of_a_pprof_profile(self):
        self.write("a.pdb", game())
        for build_id in (DEBUG_ID, "5E4BE250100000", ""):
            self.use_pprof(build_id)
            self.assert_used("a.pdb")
        for build_id in (DEBUG_ID + "0", "5E4BE250101000", "ab" * 20):
            self.use_pprof(build_id)
            self.assert_not_used("a.pdb", saying="a.pdb: not used for a.dll")

    def test_a_missing_one_is_asked_for_by_name(self):
        done = self.run_profnav("--report", "info", self.profile, self.write("a.dll", dll()))
        self.assertIn("give a.pdb", done.out)


class Linked(Compiled):
    SOURCE = """\
        #define APART __attribute__((noinline))
        volatile int sink;
        namespace game {
        APART static int step(int n) { return sink = n * 3; }
        APART static int step(char c)
        {
            while (c--)
                sink = sink * 5;
            return sink;
        }
        }
        extern "C" int bare(int);
        int main() { return game::step(sink) + game::step((char)sink) + bare(sink); }
        """

    def link(self, target):
        """Returns a capture with a sample at every byte of code, and how many those are."""
        self.write("a.cpp", self.SOURCE)
        self.write("b.c", "int bare(int n) { return n * n + 7; }")
        compiler = ["clang", f"--target={target}-windows-msvc", "-O1", "-c"]
        self.tool(*compiler, "-g", "-gcodeview", "a.cpp", "-o", "a.obj")
        self.tool(*compiler, "b.c", "-o", "b.obj")
        self.tool("lld-link", "/entry:main", "/debug", "/map", "a.obj", "b.obj", "/out:a.exe")
        data = (self.folder / "a.exe").read_bytes()
        image_size, = struct.unpack_from("<I", data, data.index(b"PE\0\0") + 80)
        size, = struct.unpack_from("<I", data, data.index(b".text") + 8)
        return self.profile({0x1000 + i: 1 for i in range(size)}, "a.exe", size=image_size), size

    def test_functions_and_lines_are_those_of_llvm(self):
        for target in ("x86_64", "i686", "aarch64"):
            with self.subTest(target=target):
                profile, size = self.link(target)
                dump = self.tool("llvm-pdbutil", "dump", "-symbols", "a.pdb")
                sizes = re.findall(r"PROC32 .*`(.*)`\n.*code size = (\d+)", dump)
                told = self.tool("llvm-symbolizer", "--obj=a.exe", "--relative-address",
                                 *(hex(0x1000 + i) for i in range(size)))
                for file in ("a.exe", "a.pdb"):
                    rows = self.report("flat", profile, file)["rows"]
                    self.assertLessEqual({(name, int(size)) for name, size in sizes},
                                         {(row["name"], row["self"]) for row in rows})
                    self.assertIn("bare", [row["name"] for row in rows])
                    by_line = self.selves("--by=line", profile, file)
                    for line in (4, 8, 13):
                        own = sum(n for name, n in by_line.items() if name.endswith(f":{line}"))
                        self.assertEqual(own, told.count(f"a.cpp:{line}:"))
                        self.assertGreater(own, 0)

    def test_annotate_shows_source_and_names_what_is_called(self):
        profile, _ = self.link("x86_64")
        (self.folder / "a.pdb").rename(self.folder / "moved.pdb")
        done = self.run_profnav("--report=annotate", "--symbol=main", "--listing=both", profile,
                                "a.exe", "moved.pdb")
        self.assertIn("int main() {", done.out)
        if "Capstone" not in done.out + done.err:
            self.assertRegex(done.out, r"call .*<game::step>")

    def test_it_names_functions_as_the_map_does(self):
        self.SOURCE = self.SOURCE.replace("static", "")
        profile, _ = self.link("x86_64")
        for file in "a.pdb", "a.map":
            self.assertLessEqual({"game::step(int)", "game::step(char)", "main"},
                                 set(self.selves(profile, file)))
            self.run_profnav("--report=callers", "--symbol=?step@game@@YAHD@Z", profile, file)
