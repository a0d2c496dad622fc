"""What `y` and `Y` copy is plain text, whatever bytes the names hold."""

import os
import shutil
import unittest

from harness import PROFNAV
from line import LineCase

# Ctrl-C, the end of a paste, C1, DEL, a bidi override, and what a shell expands or splits.
ODD = "a\x03\x1b[201~\u009b1\x7f\u202e'!!\\'\"$(touch ran)`touch ran`é\\"
NOT_UTF8 = os.fsdecode(b"\x9b\xff7")


class CopyCase(LineCase):
    def copy(self, keys):
        self.send(keys)
        text = self.expect_copied().decode()
        self.assertTrue(text.isprintable(), ascii(text))
        return text

    def write_capture(self, function="lex", thread="worker", path="a.perf"):
        self.write(path, os.fsencode(
            f"{thread} 7 1.0: 9 cycles:\n\t1 {function} (/bin/app)\n\t2 main (/bin/app)\n\n"
            "other 8 2.0: 1 cycles:\n\t3 emit (/bin/app)\n\t2 main (/bin/app)\n\n"))
        return path


class Names(CopyCase):
    def test_of_a_function_and_of_a_thread(self):
        name = os.fsdecode(b"a\x03\x1b[201~\xc2\x9b\xff")
        self.open_line([PROFNAV, self.write_capture(function=name, thread=name)])
        self.expect("quit")
        self.assertEqual(self.copy("y"), r"a\x03\x1b[201~\u009b\xff")
        self.assertEqual(self.copy("3y"), r"7 a\x03\x1b[201~\u009b\xff")


@unittest.skipUnless(shutil.which("bash"), "bash is not installed")
class Commands(CopyCase):
    def screen_of(self, name):
        """The copied command, and the rows as a file has them."""
        command = self.copy("Y")
        self.send(f"w{name}\r")
        self.expect("wrote")
        return command, (self.folder / name).read_text()

    def assert_reopens(self, args, keys=""):
        """Typed into an interactive bash, which edits the line and expands history."""
        self.open_line([PROFNAV, *args])
        self.expect("1 Flat")
        self.send(keys)
        command, rows = self.screen_of("before")
        self.assertIn("$'", command)
        self.open_line(["bash", "--norc", "-i"], PS1="ready>", INPUTRC=os.devnull)
        self.expect("ready>")
        self.send(f"exec {command}\r")
        self.expect("1 Flat")
        self.assertEqual(self.screen_of("after"), (command, rows))
        self.assertFalse((self.folder / "ran").exists())

    def test_a_function(self):
        self.assert_reopens([self.write_capture(function=ODD + NOT_UTF8)], "\r")

    def test_a_thread(self):
        self.assert_reopens([self.write_capture(thread=ODD), "--thread", "\\Q" + ODD])

    def test_patterns(self):
        self.assert_reopens([self.write_capture(function=ODD), "--focus", "\\Q" + ODD,
                             "--hide", "!x'!y", "--match", "\x03|\n!z"])

    def test_a_path(self):
        self.assert_reopens([self.write_capture(path=ODD + "\r\n\t" + NOT_UTF8)])
