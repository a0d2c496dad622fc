"""The static binary, in a root that holds only it, the demo, /dev/tty and an empty /tmp."""

import shutil
import subprocess
import unittest

from builds import NAMED, Served
from harness import DEMO, PROFNAV
from recording import RecordingCase
from terminal import ScreenCase

UNSHARE = ["unshare", "--map-root-user", "--mount"]


class EmptyRoot(ScreenCase):
    def setUp(self):
        super().setUp()
        if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
            self.skipTest("user namespaces are refused here")
        self.root = self.write("root/dev/tty", "").parents[1]
        (self.root / "tmp").mkdir()
        shutil.copy(PROFNAV, self.root / "profnav")
        for path in DEMO:
            shutil.copy(path, self.root)

    def start_inside(self, environment, files="chains.prof demo.map"):
        self.start_shell(
            f"{' '.join(UNSHARE)} sh -c 'mount --bind /dev/tty root/dev/tty && "
            f"exec env -i {environment} $(command -v unshare) --root=root /profnav {files}'"
        )
        self.expect("[1 Flat]", "q quit")

    def test_it_draws_and_takes_keys_on_each_terminal(self):
        for name in ["xterm-256color", "screen-256color", "tmux-256color", "vt100", "xterm-kitty"]:
            with self.subTest(name):
                self.start_inside(f"TERM={name} LANG=en_US.UTF-8")
                self.expect("blocked 86.7%", "█", "───")
                self.assertEqual("38;5;" in self.screen(colours=True), name != "vt100")
                self.press("Down")
                self.expect_selected("[win32u.dll]")
                self.press("q")
                self.expect("exit 0")
        self.assertEqual(list((self.root / "tmp").iterdir()), [])

    def test_wide_names_are_shown_and_typed(self):
        self.write("root/wide", "main;描画 3\nmain;größe 1\n")
        self.start_inside("TERM=tmux-256color LC_ALL=C.UTF-8", "wide")
        self.press("/", "描")
        self.expect("/描", "描画", without=["größe"])

    def test_it_is_ascii_unless_utf8_is_asked_for_and_can_be_had(self):
        self.start_inside("TERM=xterm-256color")
        self.assertTrue(self.screen().isascii())
        (self.root / "tmp").rmdir()
        self.start_inside("TERM=xterm-256color LANG=C.UTF-8")
        self.assertTrue(self.screen().isascii())


class Recording(RecordingCase):
    def test_it_records_a_command_and_a_process(self):
        program = self.compile()
        self.assert_planted("--call-graph", "dwarf", "--run", program, 0.4)
        user = self.ordinary_user()
        running = self.start_program(program, 60, **user)
        self.assert_planted("--pid", running.pid, "--duration", 0.4, **user)


class Debuginfod(Served):
    def test_it_reads_the_cache_and_says_that_it_asks_no_server(self):
        build = self.build()
        self.record(build)
        self.write(self.cache / build.id / "executable", build.stripped)
        self.write(self.cache / build.id / "debuginfo", build.debug)
        self.assertEqual(self.outcome("--debuginfod"), (
            NAMED, ["--debuginfod: no server is asked: this build lacks libdebuginfod"]))


if __name__ == "__main__":
    unittest.main()
