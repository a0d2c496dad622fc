"""Runs the real binary on a bare pseudo-terminal, to see its bytes and to send it any."""

import base64
import fcntl
import os
import re
import resource
import select
import signal
import struct
import subprocess
import termios
import time

from harness import PROFNAV, Case

PATIENCE = 30  # seconds. Nothing is timed: this only ends a test that would never pass.
STACKS = "main;parse;lex 30\nmain;parse 5\nmain;emit 15\n"
SEQUENCE = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a]*\a|[()].|.)|[\x0f ]")
COPY = re.compile(rb"\x1b\]52;c;([^\a]*)\a")


class LineCase(Case):
    """The test holds the far end of the line. `output` is all that has come over it."""

    def open_line(self, command, size=(80, 24), ignoring=(), **environment):
        """A variable that is None is unset."""
        def take_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
                signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

        far, self.near = os.openpty()
        self.far = os.fdopen(far, "r+b", buffering=0)
        self.addCleanup(self.far.close)
        self.addCleanup(os.close, self.near)
        self.resize(*size)
        self.modes = termios.tcgetattr(self.near)
        self.output, self.seen = b"", 0
        env = {**self.env, "TERM": "xterm-256color", "NO_COLOR": None, "ESCDELAY": None,
               **environment}
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=self.near, stdout=self.near, stderr=self.near,
            cwd=self.folder, env={k: v for k, v in env.items() if v is not None},
            start_new_session=True, preexec_fn=take_terminal,
        )
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)

    def start(self, *args, stacks=STACKS, **options):
        self.open_line([PROFNAV, self.write("a.folded", stacks), *args], **options)
        self.expect("quit")

    def resize(self, width, height):
        fcntl.ioctl(self.near, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def send(self, *parts, lag=0.0):
        for part in parts:
            self.far.write(part.encode() if isinstance(part, str) else part)
            time.sleep(lag)

    def receive(self, timeout):
        """Returns whether anything came."""
        if self.far.closed or not select.select([self.far], [], [], timeout)[0]:
            return False
        self.output += self.far.read(65536)
        return True

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline:
                self.fail(f"expected {what}; got {self.output[self.seen:]!r}")
            self.receive(0.01)
        return result

    def expect(self, text):
        """Waits for exact bytes, or for text with any blanks, to come after the last call."""
        def has_come():
            fresh = self.output[self.seen:]
            if isinstance(text, bytes):
                return text in fresh
            return text.replace(" ", "").encode() in SEQUENCE.sub(b"", fresh)

        self.wait_until(has_come, repr(text))
        self.seen = len(self.output)

    def expect_copied(self):
        """Returns what is put on the clipboard next."""
        found = self.wait_until(lambda: COPY.search(self.output, self.seen), "a copy")
        self.seen = len(self.output)
        return base64.b64decode(found[1], validate=True)

    def expect_end(self):
        """Returns the exit status, which is negative for a signal."""
        self.wait_until(lambda: self.process.poll() is not None, "the end")
        while self.receive(0):
            pass
        return self.process.returncode

    def is_restored(self):
        """The modes, the normal screen, the cursor, the mouse and pasting, in xterm's words."""
        def last(sequence):
            return self.output.rfind(b"\x1b[?" + sequence)

        return (termios.tcgetattr(self.near) == self.modes and last(b"1049l") > last(b"1049h")
                and last(b"25h") > last(b"25l") and last(b"1006;1000l") > last(b"1006;1000h")
                and last(b"2004l") > last(b"2004h"))
