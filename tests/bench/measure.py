"""Runs whole processes and takes their time and peak memory."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Sequence, Union

Command = Sequence[Union[str, Path]]

ENOUGH_SECONDS = 30  # a command that has used this much is not run again


class Failed(Exception):
    """A command ended with an error."""


class TooSlow(Failed):
    """A command was stopped at its time limit."""


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float
    peak: float  # MiB. Linux counts the driver's own before the exec, so the driver stays small.


def spelled(command: Command) -> str:
    return shlex.join(map(str, command))


def environment() -> dict[str, str]:
    """Leaves out what would make one user's figures differ: configuration and symbol servers."""
    return {**os.environ, "XDG_CONFIG_HOME": "/nonexistent", "DEBUGINFOD_URLS": "",
            "DEBUGINFOD_CACHE_PATH": "/nonexistent", "LC_ALL": "C.UTF-8"}


def complaint(errors: IO[bytes], status: int) -> str:
    """The line of a program's error output that is most likely to give the cause."""
    errors.seek(0)
    lines = errors.read(1 << 16).decode(errors="replace").strip().splitlines()
    causes = [line for line in lines if line.startswith("Error: ")]
    return (causes or lines or [f"status {status}"])[-1].strip()[:200]


def run_once(command: Command, output: IO[bytes] | None = None, limit: float = 3600,
             status: int = 0) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors,
                                 stdout=output or subprocess.DEVNULL, env=environment())
        alarm = threading.Timer(limit, child.kill)
        alarm.start()
        try:
            _, ending, usage = os.wait4(child.pid, 0)
        finally:
            alarm.cancel()
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(ending)
        if wall >= limit:
            raise TooSlow(f"over {limit:g} s")
        if child.returncode != status:
            raise Failed(complaint(errors, child.returncode))
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best_of(runs: int, command: Command, output: IO[bytes] | None = None,
            limit: float = 3600, status: int = 0) -> Cost:
    """The least time and the most memory. Only the first run writes to `output`."""
    costs = [run_once(command, output, limit, status)]
    while len(costs) < runs and sum(cost.wall for cost in costs) < ENOUGH_SECONDS:
        costs.append(run_once(command, limit=limit, status=status))
    return Cost(min(cost.wall for cost in costs), min(cost.cpu for cost in costs),
                max(cost.peak for cost in costs))


def output_of(command: Command, limit: float = 3600) -> str:
    with tempfile.TemporaryFile() as output:
        run_once(command, output, limit)
        output.seek(0)
        return output.read().decode(errors="replace")
