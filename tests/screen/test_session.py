"""What the explorer does with the world: pipes, slow loads, reloading, writing and the mouse."""

import json
import os

from harness import DEMO, DUMP, PROFNAV
from terminal import ScreenCase, command_line

STACKS = "main;parse;lex 30\nmain;parse 5\nmain;emit 15\n"


class Loading(ScreenCase):
    def open_fifo(self):
        """Returns the writing end, once the explorer is showing its progress on the other."""
        os.mkfifo(self.folder / "slow")
        fifo = open(self.folder / "slow", "r+b", buffering=0)
        self.addCleanup(fifo.close)
        fifo.write(STACKS.encode() * 1000)
        self.start_shell(command_line("slow"))
        self.expect("Loading slow", "KiB", "Esc cancels")
        return fifo

    def test_keys_come_from_the_terminal_while_the_capture_comes_on_a_pipe(self):
        self.write("a.folded", STACKS)
        self.start_shell(f"cat a.folded | {PROFNAV}")
        self.expect_selected("lex")
        self.press("j")
        self.expect_selected("emit")
        self.press("R")
        self.expect("a pipe can be read only once", "emit")
        self.press("q")
        self.expect("exit 0")

    def test_a_slow_load_shows_progress_and_keeps_keys_for_later(self):
        fifo = self.open_fifo()
        self.press("4")
        fifo.write(b"main;late 1\n")
        fifo.close()
        self.expect("[4 Tree]", "50,001", "late", without=["Loading"])

    def test_escape_cancels_a_load(self):
        self.open_fifo()
        self.press("Escape")
        self.expect("cancelled", "exit 1", without=["Loading"])

    def test_escape_cancels_the_wait_for_a_writer(self):
        os.mkfifo(self.folder / "slow")
        self.start_shell(command_line("slow"))
        self.expect("Loading slow")
        self.press("Escape")
        self.expect("cancelled", "exit 1", without=["Loading"])

    def test_q_cancels_a_load(self):
        self.open_fifo()
        self.press("q")
        self.expect("cancelled", "exit 1", without=["Loading"])

    def test_a_load_that_fails_late_leaves_its_message_on_the_normal_screen(self):
        os.mkfifo(self.folder / "slow")
        with open(self.folder / "slow", "r+b", buffering=0) as fifo:
            fifo.write(b"\x7f\x00\x01 no profile")
            self.start_shell(command_line("slow"))
            self.expect("Loading slow")
        self.expect("profnav: slow", "exit 1", without=["Loading"])

    def test_a_password_prompt_at_the_other_end_of_the_pipe_keeps_the_keyboard(self):
        asker = self.write("ask", "stty -echo; echo password: >&2; sleep 2; echo now >&2\n"
                                  "read word; stty echo; echo \"main;$word 1\"\n")
        self.start_shell(f"sh {asker} | {PROFNAV}")
        self.expect("password:", "now")
        self.press("sequoia", "Enter")
        self.expect("[1 Flat]", "sequoia")


class Reloading(ScreenCase):
    def setUp(self):
        super().setUp()
        self.start(self.write("a.folded", STACKS))
        self.press(":ignore emit", "Enter", "j")
        self.expect_selected("parse")

    def test_it_keeps_the_query_and_the_selection(self):
        self.write("a.folded", "main;fresh 70\n" + STACKS)
        self.press("R")
        self.expect("reloaded", "ignore emit", "105 of 120", "fresh")
        self.expect_selected("parse")

    def test_a_file_that_is_gone_leaves_what_was_loaded(self):
        os.remove(self.folder / "a.folded")
        self.press("R")
        self.expect("not reloaded", "No such file", "35 of 50")
        self.press("u")
        self.expect("no filters", "emit")


class Writing(ScreenCase):
    def files(self):
        return sorted(path.name for path in (self.folder / "out").iterdir())

    def test_the_extension_chooses_what_is_written_of_the_filtered_profile(self):
        self.start(self.write("a.folded", STACKS), "--focus", "parse")
        self.press("w", "flat.json", "Enter")
        self.expect("wrote the flat report")
        self.assertEqual(json.loads((self.folder / "flat.json").read_text())["total"], 35)
        self.press("w", "flat.md", "Enter")
        self.expect("as markdown")
        self.assertIn("| `lex` |", (self.folder / "flat.md").read_text())
        self.press("w", "~/b.folded", "Enter")
        self.expect("wrote the folded export")
        self.assertEqual(sorted((self.folder / "b.folded").read_text().splitlines()),
                         ["main;parse 5", "main;parse;lex 30"])

    def test_it_asks_before_replacing(self):
        old = self.write("out/old.tsv", "precious")
        self.start(self.write("a.folded", STACKS))
        self.press("w", "out/old.tsv", "Enter")
        self.expect("Replace it?")
        self.press("Enter")
        self.expect("nothing was written")
        self.assertEqual(old.read_text(), "precious")
        self.press("w", "Up", "Enter", "y")
        self.expect("wrote the flat report")
        self.assertIn("lex\t", old.read_text())
        self.assertEqual(self.files(), ["old.tsv"])

    def test_an_input_is_never_replaced(self):
        capture = self.write("a.folded", STACKS)
        self.start(capture)
        self.press("w", "a.folded", "Enter")
        self.expect("is an input", without=["Replace it?"])
        self.assertEqual(capture.read_text(), STACKS)

    def test_a_pipe_is_refused_rather_than_waited_for(self):
        os.mkfifo(self.folder / "fifo")
        self.start(self.write("a.folded", STACKS))
        self.press("w", "fifo", "Enter")
        self.expect("no regular file")

    def test_a_write_that_fails_leaves_no_partial_file(self):
        old = self.write("out/old.folded", "precious")
        self.start(*DEMO, environment="ulimit -f 8;")
        self.press("w", "out/new.folded", "Enter")
        self.expect("out/new.folded: File too large")
        self.press("w", "out/old.folded", "Enter", "y")
        self.expect("out/old.folded: File too large")
        self.assertEqual((self.files(), old.read_text()), (["old.folded"], "precious"))


class Pointing(ScreenCase):
    def test_clicks_choose_a_tab_select_a_row_and_drill_in(self):
        lines = self.start(*DEMO)
        row = self.expect_row("rt_anim_blend")
        self.click(40, row)
        self.expect_selected("rt_anim_blend")
        self.click(40, row)
        self.expect("[5 Calls]", "rt_anim_blend   self 554")
        self.click(lines[1].index("Threads"), 1)
        self.expect("[3 Threads]")

    def test_the_wheel_moves_the_selection(self):
        self.start(*DEMO)
        self.click(40, 10, button=65)
        self.expect_selected("rt_anim_blend")
        self.click(40, 10, button=64)
        self.expect_selected("[ntdll.dll]")

    def test_a_second_click_zooms_the_flame_graph(self):
        self.start(self.write("a.folded", STACKS), "--view", "flame")
        row = self.expect_row("parse", "emit")
        self.click(70, row)
        self.expect_selected("emit")
        self.click(70, row)
        self.expect("zoomed to 30.0%", without=["parse"])

    def test_the_mouse_can_be_given_back_to_the_terminal(self):
        def is_reported():
            return self.tmux("display", "-p", "-t", self.session, "#{mouse_any_flag}") == "1\n"

        self.start(*DEMO)
        self.assertTrue(is_reported())
        self.press("M")
        self.expect("mouse off")
        self.assertFalse(is_reported())
        self.press("M")
        self.expect("mouse on")
        self.assertTrue(is_reported())

    def test_the_picker_takes_keys_and_clicks(self):
        self.start(*DUMP)
        self.press("t", "Space")
        self.expect_row("[x]", "36 main")
        self.click(30, self.expect_row("[ ]", "280 rt_worker_main"))
        self.expect_row("[x]", "280 rt_worker_main")
        self.press("Enter")
        self.expect("thread 36, 280", "112 of 448")
        self.press("t", "a", "Escape")
        self.expect("thread 36, 280", "Function")
