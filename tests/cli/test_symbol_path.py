"""What is found below the folders of --symbol-path."""

import os
import shutil

from binaries import capture, pe_file
from builds import NAMED, Builds
from harness import Case, column

PATH = ("--symbol-path", "d")


class ElfFiles(Builds):
    def test_the_right_build_wins_without_a_word_about_the_others(self):
        right, wrong = self.build(), self.build("b2")
        self.record(right)
        self.write("d/prog", wrong.whole)
        self.write("d/a/prog", wrong.whole)
        self.write("d/a/prog.debug", wrong.debug)
        names, warnings = self.outcome(*PATH)
        self.assertEqual((names, len(warnings)), ({}, 1))
        self.assertIn("its build id differs", warnings[0])
        self.write("d/z/bin/prog", right.stripped)
        by_id = f".build-id/{right.id[:2]}/{right.id[2:]}"
        for path, content in (
            ("d/x/y/prog", right.whole), ("d/x/.debug/prog.dbg", right.debug),
            (f"d/x/usr/lib/debug/{by_id}.debug", right.debug),
            (f"d/x/{by_id}/debug", right.debug), (f"d/x/{right.id}/debuginfo", right.debug),
        ):
            with self.subTest(path):
                self.write(path, content)
                self.assertEqual(self.outcome(*PATH), (NAMED, []))
                shutil.rmtree(self.folder / "d/x")

    def test_a_debug_link_is_followed_by_its_checksum(self):
        right, wrong = self.build(""), self.build("", "-O2")
        self.write("prog", right.stripped)
        self.write("d/a/other.dbg", wrong.debug)
        self.write("d/b/other.dbg", right.debug)
        self.tool("objcopy", "--add-gnu-debuglink=d/b/other.dbg", "prog")
        self.record(right)
        self.assertEqual(self.outcome("prog", *PATH), (NAMED, []))

    def test_without_a_build_id_none_is_picked_silently(self):
        right, wrong = self.build(), self.build("b2", "-O2")
        self.record(right, ids=False)
        self.write("d/a/prog", right.stripped)
        self.write("d/b/prog", right.whole)
        self.assertEqual(self.outcome(*PATH), (NAMED, []))
        self.write("d/b/c/prog", wrong.whole)
        names, warnings = self.outcome(*PATH)
        self.assertEqual(names, NAMED)
        self.assertRegex(warnings[0], "d/a/prog: guessed.*d/b/c/prog differs")
        self.write("d/c/prog", wrong.whole)
        names, warnings = self.outcome(*PATH)
        self.assertEqual((names, len(warnings)), ({}, 1))
        self.assertRegex(warnings[0], "d/a/prog: not used.*d/c/prog differs")

    def test_a_build_id_of_zeros_does_not_make_two_programs_one(self):
        right, wrong = self.build("00"), self.build("00", "-O2")
        self.record(right, ids=False)
        self.write("d/a/prog", wrong.whole)
        self.write("d/b/prog", right.whole)
        names, warnings = self.outcome(*PATH)
        self.assertEqual((names, len(warnings)), ({}, 1))
        self.assertRegex(warnings[0], "d/a/prog: not used.*d/b/prog differs")

    def test_the_recorded_path_still_comes_before_a_namesake(self):
        right, wrong = self.build(), self.build("b2", "-O2")
        self.write("d/a/prog", wrong.whole)
        self.record(right, path=str(self.write("prog", right.whole)), ids=False)
        self.assertEqual(self.outcome(*PATH), (NAMED, []))

    def test_the_unwinder_looks_there_too(self):
        build = self.build()
        self.write("d/a/b/prog", build.whole)
        self.assertIn("work;hidden", "".join(self.folded(self.record_stack(build), *PATH)))


class MapsAndDlls(Case):
    def setUp(self):
        super().setUp()
        self.write("run/p.prof", capture("game.exe", {0x1004: 1}))

    def map(self, path, name):
        self.write(path, f"0000000000001000 T {name}\n0000000000001100 T end\n")

    def exe(self, path, name, **options):
        self.write(path, pe_file(b"\x90" * 0x400, [(name, 0x1000)], **options))

    def found(self, *options):
        report = self.report("flat", "run/p.prof", *PATH, *options)
        return *column(report, "self"), " ".join(report["warnings"])

    def test_the_nearest_map_wins_and_rivals_are_named(self):
        self.map("d/a/b/c/GAME.map", "far")
        self.map("d/a/b/copy/game.map", "far")
        self.assertEqual(self.found(), ("far", ""))
        self.map("d/z/game.map", "near")
        self.assertRegex(" ".join(self.found()), "^near d/z/game.map: guessed.*c/GAME.map differs")
        self.map("d/y/game.map", "as_near")
        self.assertRegex(" ".join(self.found()), "^game.exe!.* d/y/game.map: not used.*d/z/")
        self.assertEqual(self.found("--symbol-path", "d/z")[0], "near")

    def test_the_exe_of_the_right_size_wins(self):
        self.exe("d/game.exe", "wrong", image_size=0x5000)
        self.write("d/a/game.exe", pe_file(b"", [])[:0x60])
        self.exe("d/a/b/Game.exe", "right")
        self.assertEqual(self.found(), ("right", ""))

    def test_a_map_beside_the_capture_still_comes_first(self):
        self.map("run/game.map", "beside")
        self.map("d/a/game.map", "below")
        self.exe("d/a/game.exe", "exported")
        self.assertEqual(self.found()[0], "beside")

    def test_loops_fifos_and_closed_folders_do_no_harm(self):
        self.map(f"d/{'deep/' * 200}game.map", "deep")
        self.map("d/.git/game.map", "hidden")
        os.symlink("..", self.folder / "d/deep/up")
        os.symlink("game.lst", self.folder / "d/deep/game.lst")
        os.mkfifo(self.folder / "d/deep/game.exe")
        (self.folder / "d/closed").mkdir(mode=0)
        self.assertEqual(self.found(), ("deep", ""))

    def test_a_link_to_a_file_is_followed(self):
        self.map("elsewhere", "linked")
        (self.folder / "d/a").mkdir(parents=True)
        os.symlink("../../elsewhere", self.folder / "d/a/game.map")
        self.assertEqual(self.found(), ("linked", ""))
