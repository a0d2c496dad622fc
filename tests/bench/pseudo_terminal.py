"""
Runs a program on a pseudo-terminal and times its replies. A reply is over when the program has
run, is asleep again, and has sent nothing for a moment. That is read from Linux's /proc.
"""

from __future__ import annotations

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from dataclasses import dataclass
from pathlib import Path

from measure import Command, Failed, environment

QUIET_SECONDS = 0.02
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Reply:
    seconds: float  # to the last byte
    cpu_seconds: float
    size: int
    silence: float  # seconds to the first byte


class Terminal:
    def __init__(self, command: Command, columns: int, lines: int) -> None:
        self.fd, far_end = os.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        # Each key is written whole, so Esc need not wait for the rest of a sequence.
        env = {**environment(), "TERM": "xterm-256color", "ESCDELAY": "0", "NO_COLOR": ""}
        self.child = subprocess.Popen(
            command, stdin=far_end, stdout=far_end, stderr=far_end, env=env, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(far_end)

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        os.close(self.fd)

    def of_each_thread(self, file: str) -> list[str]:
        texts = []
        for path in Path(f"/proc/{self.child.pid}/task").glob(f"*/{file}"):
            try:
                texts.append(path.read_text())
            except (FileNotFoundError, ProcessLookupError):
                pass  # the thread has just ended
        return texts

    def is_asleep(self) -> bool:
        """Threads are looked at one after another, and meanwhile one may wake an earlier one."""
        before = self.switches()
        return (all("State:\tS" in status for status in self.of_each_thread("status"))
                and self.switches() == before)

    def switches(self) -> int:
        """How often the program has left a processor: it grows with every wake-up."""
        statuses = "".join(self.of_each_thread("status"))
        return sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", statuses)))

    def cpu_seconds(self) -> float:
        return sum(int(text.split()[0]) for text in self.of_each_thread("schedstat")) / 1e9

    def read(self, seconds: float) -> bytes:
        """What comes first within this time, if anything."""
        if not select.select([self.fd], [], [], seconds)[0]:
            return b""
        try:
            return os.read(self.fd, 1 << 16)
        except OSError as error:
            raise Failed(f"ended with status {self.child.wait()}") from error

    def drain(self, start: float, switches_before: int) -> tuple[float, int, float]:
        """Reads a whole reply. Returns the time to its last byte, its size, and to its first."""
        size, first, last, was_done = 0, start, start, False
        while time.perf_counter() < start + PATIENCE_SECONDS:
            if more := self.read(QUIET_SECONDS):
                first = first if size else time.perf_counter()
                size, last, was_done = size + len(more), time.perf_counter(), False
            elif was_done:
                return last - start, size, first - start
            else:  # one more look, for what it wrote just before it fell asleep
                was_done = self.is_asleep() and self.switches() != switches_before
        raise Failed(f"still busy after {PATIENCE_SECONDS} s")

    def read_until(self, text: bytes) -> None:
        seen = b""
        while text not in seen:
            if not (more := self.read(PATIENCE_SECONDS)):
                raise Failed(f"never showed {text.decode()}")
            seen += more

    def wait_for(self, text: bytes) -> None:
        """And for the rest of that reply, which is the last of a file that is still being read."""
        self.read_until(text)
        self.drain(time.perf_counter(), -1)

    def send(self, keys: bytes) -> Reply:
        switches, cpu, start = self.switches(), self.cpu_seconds(), time.perf_counter()
        os.write(self.fd, keys)
        seconds, size, silence = self.drain(start, switches)
        return Reply(seconds, self.cpu_seconds() - cpu, size, silence)

    def peak(self) -> float:
        """The most MiB that have been resident so far."""
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    def idle(self, seconds: float) -> tuple[int, int]:
        """The bytes and the wake-ups while nothing is pressed."""
        switches, end, size = self.switches(), time.perf_counter() + seconds, 0
        while (left := end - time.perf_counter()) > 0:
            size += len(self.read(left))
        return size, self.switches() - switches
