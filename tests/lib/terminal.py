"""Drives the real binary in a terminal: a tmux server of the test's own."""

import re
import shlex
import shutil
import subprocess
import time
import unittest

from harness import PROFNAV, Case

PATIENCE = 30  # seconds. Nothing is timed: this only ends a test that would never pass.


def command_line(*args):
    return shlex.join([PROFNAV, *map(str, args)])


@unittest.skipUnless(shutil.which("tmux"), "tmux is not installed")
class ScreenCase(Case):
    """After `start`, `press` sends keys and `expect` waits for the screen to show something."""

    def setUp(self):
        super().setUp()
        self.env.pop("TMUX", None)
        self.env.pop("NO_COLOR", None)
        self.env.update(SHELL="/bin/sh", TMUX_TMPDIR=str(self.folder))
        # When the shell ends, its SIGCONT can reach profnav inside the leak check at exit, which
        # then spins for ever. The tests on a bare pseudo-terminal have no shell, and keep it.
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        self.config = self.write("tmux.conf", "set -g status off\nset -s set-clipboard on\n"
                                 "set -s escape-time 0\nset -s exit-empty off\n")
        self.sessions = 0
        self.addCleanup(self.tmux, "kill-server", check=False)

    def tmux(self, *args, check=True):
        return subprocess.run(
            ["tmux", "-u", "-L", "test", "-f", self.config, *map(str, args)], env=self.env,
            cwd=self.folder, capture_output=True, check=check, stdin=subprocess.DEVNULL,
        ).stdout.decode(errors="replace")

    def start_shell(self, command, size="80x24"):
        """Runs a shell command; when it ends, the screen says `exit STATUS`."""
        width, height = size.split("x")
        self.sessions += 1
        self.session = f"s{self.sessions}"
        self.tmux("new-session", "-d", "-s", self.session, "-x", width, "-y", height,
                  f"{command}; echo exit $?; exec cat")

    def start(self, *args, size="80x24", environment=""):
        self.start_shell(f"{environment} {command_line(*args)}", size)
        return self.expect("1 Flat")

    def press(self, *keys):
        """Each is a key as tmux names it (Enter, BSpace, C-u), or else text to type."""
        for key in keys:
            self.tmux("send-keys", "-t", self.session, "--", re.sub(";$", r"\\;", key))
            if key == "Escape":  # or the next key would be taken for the rest of a sequence
                time.sleep(0.25)

    def click(self, x, y, button=0):
        """tmux's own terminal types report the mouse in the old encoding."""
        for code in (32 + button, 35)[: 1 if button >= 64 else 2]:
            data = [0x1B, ord("["), ord("M"), code, 33 + x, 33 + y]
            self.tmux("send-keys", "-t", self.session, "-H", *(f"{b:x}" for b in data))

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", "-t", self.session, *(["-e"] if colours else []))

    def wait_for(self, condition, what):
        """Returns the lines of the first screen that meets the condition and has stopped moving."""
        deadline, previous = time.monotonic() + PATIENCE, None
        while True:
            screen = self.screen()
            if screen == previous and condition(screen):
                return screen.split("\n")[:-1]
            if time.monotonic() > deadline:
                self.fail(f"expected {what} on this screen:\n{screen}")
            previous = screen
            time.sleep(0.01)

    def expect(self, *texts, without=()):
        def shows(screen):
            return all(t in screen for t in texts) and not any(t in screen for t in without)
        return self.wait_for(shows, f"{texts} without {without}")

    def expect_row(self, *parts):
        """One line holds all the parts, in this order. Returns its number."""
        pattern = re.compile(".*".join(map(re.escape, parts)))
        lines = self.wait_for(pattern.search, f"a row with {parts}")
        return next(y for y, line in enumerate(lines) if pattern.search(line))

    def expect_selected(self, name):
        """The detail pane, under the rule, names the selection."""
        def is_selected(screen):
            return screen.rpartition("─\n")[2].startswith(f" {name}")
        return self.wait_for(is_selected, f"{name} to be selected")

    def clipboard(self):
        self.expect("copied:")
        return self.tmux("show-buffer")
