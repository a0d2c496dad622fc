"""Odd terminals, bad links and signals, on a bare pseudo-terminal."""

import re
import shlex
import signal
import subprocess
import termios
import time
import unittest
from pathlib import Path

from harness import DEMO, PROFNAV
from line import STACKS, LineCase

COLOUR = re.compile(rb"\x1b\[(?:[0-9]+;)*(?:[34][0-8]|9[0-7])[;m]")
DOWN = "j"


class ExplorerCase(LineCase):
    def expect_selected(self, name):
        """Asks for the name to be copied, which says what is selected whatever was drawn."""
        self.send("y")
        self.assertEqual(self.expect_copied(), name.encode())

    def quit(self):
        self.send("q")
        self.assertEqual(self.expect_end(), 0)


class Kinds(ExplorerCase):
    def test_an_unknown_or_missing_type_falls_back(self):
        for name in ("xterm-nonesuch", "tmux-nonesuch", "", None):
            with self.subTest(name):
                self.start(TERM=name)
                self.assertIn(b"38;5;", self.output)
                self.send("\x1b[B")
                self.expect_selected("emit")
                self.quit()

    def test_one_that_cannot_move_its_cursor_is_refused(self):
        self.open_line([PROFNAV, self.write("a.folded", STACKS)], TERM="dumb")
        self.assertEqual(self.expect_end(), 1)
        self.assertRegex(self.output, rb"TERM=dumb.*--report summary")
        self.assertNotIn(b"\x1b", self.output)
        self.assertEqual(termios.tcgetattr(self.near), self.modes)

    def test_with_no_controlling_terminal_it_points_to_reports(self):
        self.open_line(["true"])
        done = subprocess.run(
            [PROFNAV, self.write("a.folded", STACKS)], stdout=self.near, stderr=subprocess.PIPE,
            stdin=subprocess.DEVNULL, env=self.env, start_new_session=True,
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"--report summary", done.stderr)

    def test_no_colour_when_asked_or_when_there_is_none(self):
        for environment in ({"NO_COLOR": "1"}, {"TERM": "vt100"}):
            with self.subTest(environment):
                self.start("--view", "flame", **environment)
                self.assertIn(b"[main", self.output)
                self.assertNotRegex(self.output, COLOUR)

    def test_an_empty_no_color_changes_nothing(self):
        self.start(NO_COLOR="")
        self.assertRegex(self.output, COLOUR)

    def test_eight_colours_are_used_on_the_default_background(self):
        self.start(TERM="xterm")
        self.assertRegex(self.output, COLOUR)
        self.assertNotIn(b"38;5;", self.output)
        self.assertNotRegex(self.output, rb"\x1b\[4[0-8][;m]")


class Text(ExplorerCase):
    def test_without_utf8_all_is_ascii(self):
        self.start(stacks="main;größe 1\n", LANG="C")
        self.assertIn(rb"gr\u00f6\u00dfe", self.output)
        self.assertTrue(self.output.isascii())

    def test_a_locale_that_is_not_installed_still_gives_utf8(self):
        for environment in ({"LANG": "xx_YY.UTF-8"}, {"LC_TIME": "xx_YY"}):
            with self.subTest(environment):
                self.start(stacks="main;größe 1\n", **environment)
                self.assertIn("größe".encode(), self.output)
                self.assertIn("█".encode(), self.output)

    def test_names_send_no_control_codes(self):
        self.start(stacks="main;a\x1b]0title\ab\u202ec\u009b1m 1\n")
        self.assertIn(rb"a\x1b]0title\x07b\u202ec", self.output)
        for code in (b"\x1b]0", b"\a", "\u202e".encode(), "\u009b".encode()):
            self.assertNotIn(code, self.output)

    def test_copying_sends_base64_of_any_length_and_shows_the_text(self):
        self.start(stacks="abc 3\nabcd 2\nabc日本 1\n")
        for name in ("abc", "abcd", "abc日本"):
            self.expect_selected(name)
            self.send(DOWN)
        self.send("\x0cy")
        self.expect("copied: abc")


class Sizes(ExplorerCase):
    def test_any_size_down_to_one_cell(self):
        self.start()
        for size in ((1, 1), (2, 50), (300, 2), (0, 0), (500, 200)):
            self.resize(*size)
            self.send("23456", "1g")
            self.expect_selected("lex")
        self.resize(70, 20)
        self.expect(b"\x1b[20")
        self.quit()

    def test_exported_lines_and_columns_do_not_freeze_the_size(self):
        self.start(LINES="10", COLUMNS="40")
        self.assertIn(b"4 functions", self.output)
        self.resize(120, 24)
        self.expect("s sort")


class Keys(ExplorerCase):
    def test_each_encoding_of_a_key_is_understood(self):
        pairs = [("\x1b[B", "\x1b[A", "emit"), ("\x1bOB", "\x1bOA", "emit"),
                 ("\x1b[F", "\x1b[H", "main"), ("\x1bOF", "\x1bOH", "main"),
                 ("\x1b[4~", "\x1b[1~", "main"), ("\x1b[8~", "\x1b[7~", "main"),
                 ("\x1b[6~", "\x1b[5~", "main"), ("\r", "\b", "parse"), ("\n", "\x7f", "parse")]
        for name in ("xterm-256color", "screen", "vt100"):
            self.start(TERM=name)
            for there, back, selected in pairs:
                with self.subTest(term=name, key=there):
                    self.send(there)
                    self.expect_selected(selected)
                    self.send(back)
                    self.expect_selected("lex")

    def test_what_a_slow_link_splits_stays_one_key(self):
        self.start(stacks="lex 9\nemit 5\n日本 1\n", ESCDELAY="20000")
        self.send("\x1b", "O", "B", lag=0.05)
        self.expect_selected("emit")
        self.send("\x1b[9", ";4", "q", lag=0.05)
        self.expect_selected("emit")
        self.send(b"/\xe6", b"\x97", b"\xa5\r", lag=0.05)
        self.expect_selected("日本")

    def test_unknown_sequences_and_bad_bytes_are_no_keys(self):
        self.start()
        self.send("\x1b[1;5q", "\x1b[201~", "\x1b[?62;4c", "\x1bOz", b"\xff\x00\xe6", DOWN)
        self.expect_selected("emit")

    def test_escape_alone_is_a_key_and_does_not_quit(self):
        self.start("--match", "emit")
        self.send("\x1b")
        self.expect("no filters")
        self.assertIsNone(self.process.poll())

    def test_clicks_in_either_encoding_and_beyond_column_223(self):
        self.start(size=(300, 24))
        self.send("\x1b[<0;260;6M\x1b[<0;260;6m")
        self.expect_selected("emit")
        self.send(b"\x1b[M q'\x1b[M#q'")
        self.expect_selected("parse")


class Pasting(ExplorerCase):
    def paste(self, text):
        self.send("\x1b[200~", text, "\x1b[201~")

    def test_pasted_text_is_no_keys(self):
        self.start()
        self.assertIn(b"\x1b[?2004h", self.output)
        self.paste("draw_frame\r\x1b[B\x1b[<0;9;6Mjq")
        self.expect("pasted text")
        self.expect_selected("lex")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["a.folded"])

    def test_it_does_not_close_the_help(self):
        self.start()
        self.send("?")
        self.paste("x")
        self.send("q")
        self.expect_selected("lex")

    def test_a_search_takes_it_at_the_cursor_and_stays_open(self):
        self.start(stacks="lex 9\ne日本t 5\ne日本ts 1\n")
        self.send("/et\x1b[D")
        self.paste("日本\r\n")
        self.send("\x05s\r")
        self.expect_selected("e日本ts")

    def test_control_characters_in_it_are_spelled_out(self):
        self.start()
        self.send("w")
        self.paste(b"a\rb\t\x15\x1b\xff")
        self.send("\r")
        self.expect("wrote")
        self.assertTrue((self.folder / r"a\rb\t\x15\x1b\xff").exists())

    def test_it_does_not_answer_a_question(self):
        kept = self.write("kept", "as it was")
        self.start()
        self.send("wkept\r")
        self.paste("y")
        self.send("n")
        self.expect_selected("lex")
        self.assertEqual(kept.read_text(), "as it was")

    def test_a_slow_link_may_split_it_and_its_brackets(self):
        self.start()
        self.send("\x1b[20", "0~q", "q\x1b", "[201", "~", lag=0.25)
        self.expect_selected("lex")

    def test_a_resize_does_not_end_it(self):
        self.start()
        self.send("\x1b[200~a", lag=0.1)
        self.resize(100, 30)
        self.send("j", "q\x1b[201~", lag=0.1)
        self.expect_selected("lex")

    def test_it_may_follow_escape_or_a_sequence_that_was_cut_off(self):
        self.start()
        for before in ("\x1b", "\x1b[", "\x1b[1;"):
            self.send(before + "\x1b[200~jq\x1b[201~")
            self.expect_selected("lex")

    def test_one_that_never_ends_is_given_up(self):
        self.start()
        self.send("/\x1b[200~emit")
        self.expect("emit")
        self.send("\r")
        self.expect_selected("emit")
        self.quit()

    def test_a_long_one_is_taken_whole(self):
        name = "x" * 20000
        self.start(stacks=f"main;lex 9\nmain;{name} 1\n")
        self.send("5:symbol ")
        self.paste(name)
        self.send("\rY")
        self.assertIn(f"--symbol {name}", self.expect_copied().decode())


class Endings(ExplorerCase):
    def test_quitting_restores_the_terminal(self):
        self.start()
        self.assertFalse(self.is_restored())
        self.quit()
        self.assertTrue(self.is_restored())

    def test_signals_and_crashes_restore_it_and_are_the_cause_of_death(self):
        for name in ("INT", "TERM", "HUP", "QUIT", "SEGV", "BUS", "ABRT"):
            with self.subTest(name):
                self.start()
                self.process.send_signal(signal.Signals["SIG" + name])
                self.assertEqual(self.expect_end(), -signal.Signals["SIG" + name])
                self.assertTrue(self.is_restored())

    def test_control_c_at_a_prompt(self):
        self.start()
        self.send("/le", "\x03")
        self.assertEqual(self.expect_end(), -signal.SIGINT)

    def test_a_dropped_link_ends_it_even_if_the_hangup_is_ignored(self):
        self.start(ignoring=[signal.SIGHUP])
        self.far.close()
        self.assertEqual(self.expect_end(), 0)

    def start_as_job(self, stacks=STACKS, **options):
        """The shell says when the job has stopped, and continues it after a line of input."""
        run = shlex.join([PROFNAV, str(self.write("a.folded", stacks))])
        self.open_line(["sh", "-mc", f"{run}; echo stopped; read line; fg"], **options)

    def test_control_z_in_the_middle_of_drawing_is_obeyed(self):
        """The screen is more than the line holds, so drawing cannot end until it is read."""
        stacks = "".join(f"{f'row{i}_' * 200} 1\n" for i in range(500))
        self.start_as_job(stacks, size=(1000, 500))
        self.expect("1 Flat")
        self.send("\x1a")
        self.expect(b"stopped")
        self.assertTrue(self.is_restored())
        self.send("\n")
        self.expect(b"\x1b[?1049h")
        self.quit()

    def test_suspending_releases_the_terminal_and_resuming_sees_a_new_size(self):
        self.start_as_job()
        self.expect("quit")
        self.send("\x1a")
        self.expect("stopped")
        self.assertTrue(self.is_restored())
        self.resize(120, 30)
        self.send("\n")
        self.expect("s sort")
        for mode in (b"1000", b"2004"):
            self.assertGreater(self.output.rfind(mode + b"h"), self.output.rfind(mode + b"l"))
        self.send(DOWN)
        self.expect_selected("emit")
        self.quit()


class Thrift(ExplorerCase):
    def fall_asleep(self):
        """Returns how often it has been switched out, once that stands still."""
        def switches():
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            return "State:\tS" in status and re.findall(r"ctxt_switches:\s*(\d+)", status)

        def has_settled():
            before = switches()
            return not self.receive(0.15) and switches() == before and before

        self.wait_until(has_settled, "sleep")
        self.seen = len(self.output)
        return switches()

    def setUp(self):
        if not Path("/proc/self/status").exists():
            raise unittest.SkipTest("there is no /proc")
        super().setUp()
        self.open_line([PROFNAV, *DEMO], size=(160, 50))
        self.expect("quit")

    def test_when_idle_it_neither_writes_nor_wakes(self):
        before = self.fall_asleep()
        time.sleep(1.1)
        self.assertFalse(self.receive(0))
        self.assertEqual(self.fall_asleep(), before)

    def test_scrolling_by_a_row_sends_little_more_than_the_row_and_the_pane(self):
        self.send("P" + DOWN * 60)  # a preview changes with each row
        self.fall_asleep()
        before = len(self.output)
        self.send(DOWN)
        self.wait_until(lambda: len(self.output) > before, "a new row")
        self.fall_asleep()
        self.assertLess(len(self.output) - before, 1200)
