"""Other captures and symbols, without a restart."""

import shutil

from harness import DEMO, DEMO_MAP, PROFNAV, TOTK
from terminal import ScreenCase


class OtherFiles(ScreenCase):
    def setUp(self):
        super().setUp()
        self.write("first.folded", "main;parse 3\nmain;emit 1\n")
        self.write("second run.folded", "main;parse 30\nmain;emit 20\n")
        for path in (*DEMO, TOTK / "gpudrv.map", TOTK / "render.prof"):
            shutil.copy(path, self.folder)

    def ask(self, line):
        self.press(f":{line}", "Enter")

    def command(self):
        self.press("Y")
        return self.clipboard().partition(" ")[2]

    def test_open_completes_names_and_keeps_the_query(self):
        self.start("first.folded", "--ignore", "emit")
        self.press(":open sec", "Tab")
        self.expect(":open second run.folded")
        self.press("Enter")
        self.expect("second run.folded   30 of 50", "ignore emit")
        self.assertEqual(self.command(), "'second run.folded' --ignore emit")
        self.write("second run.folded", "main;parse 31\nmain;emit 20\n")
        self.press("R")
        self.expect("31 of 51")

    def test_wildcards_name_several(self):
        self.start("first.folded")
        self.ask("open *.folded")
        self.expect_row(" 33 ", "parse")

    def test_a_new_capture_drops_the_symbols_and_reads_the_rules_beside_it(self):
        (self.folder / "later").mkdir()
        shutil.move(self.folder / "render.prof", self.folder / "later")
        self.write("later/.profnavrc", "category drawing name .\n")
        self.start("chains.prof", "demo.map", "--map", "gpudrv=gpudrv.map", "--view", "category")
        self.ask("open later/render.prof")
        self.expect("drawing", "has no names")
        self.assertEqual(self.command(), "later/render.prof --view category")
        self.ask("open demo.map")
        self.expect("render.prof + demo.map")

    def test_a_base_comes_and_goes(self):
        self.start("first.folded")
        self.ask("base second run.folded")
        self.expect_row(" 30 ", " 3 ", "-27", "parse")
        self.ask("base")
        self.expect("Total", without=["Change"])

    def test_a_map_is_for_the_module_of_its_name_or_else_the_program(self):
        self.start("chains.prof", "demo.map", "--blocked", "exclude")
        self.ask("map gpudrv.map")
        self.expect("loaded")
        self.write("rebuilt.map", DEMO_MAP.read_text().replace("rt_anim_blend", "rt_new_name"))
        self.ask("map rebuilt.map")
        self.expect("rt_new_name", without=["rt_anim_blend"])
        self.assertEqual(self.command(), "chains.prof demo.map --map gpudrv.dll=gpudrv.map "
                                         "--map demo.exe=rebuilt.map --blocked exclude")
        self.ask("map")
        self.expect("rt_anim_blend")

    def test_a_folder_of_symbols(self):
        (self.folder / "symbols").mkdir()
        shutil.move(self.folder / "demo.map", self.folder / "symbols")
        self.write("symbols.txt", "")
        self.start("chains.prof")
        self.expect("demo.exe", without=["rt_anim_blend"])
        self.press(":symbol-path sy", "Tab", "Enter")
        self.expect("rt_anim_blend")

    def test_inline_is_a_switch(self):
        self.start("first.folded")
        self.ask("inline")
        self.expect("without inlined frames")
        self.assertEqual(self.command(), "first.folded --no-inline")
        self.ask("inline on")
        self.expect("with inlined frames")
        self.assertEqual(self.command(), "first.folded")

    def test_a_failure_leaves_the_screen_as_it_was(self):
        self.write("noise.bin", b"\0\1\2" * 100)
        self.start("chains.prof", "demo.map", "--thread", "rt_render_main")
        self.press("Down", "Down")
        before = self.expect("q quit")
        for line, cause in (("open missing.prof", "No such file"), ("open noise.bin", "noise.bin"),
                            ("map nothing.dll=demo.map", "no module"), ("open -", "pipe"),
                            ("open first.folded", "rt_render_main"), ("base missing", "missing")):
            with self.subTest(line):
                self.ask(line)
                self.expect("not loaded:", cause)
                self.press("C-l")
                self.assertEqual(self.expect("q quit"), before)

    def test_a_pipe_can_be_replaced_but_not_read_again(self):
        self.start_shell(f"cat first.folded | {PROFNAV}")
        self.expect("parse")
        self.ask("inline")
        self.expect("a pipe can be read only once")
        self.ask("open second run.folded")
        self.expect_row(" 30 ", "parse")
