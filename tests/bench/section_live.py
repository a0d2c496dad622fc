"""A profile that grows: its first screen, its keys, and what watching a process costs."""

from __future__ import annotations

import os
import random
import re
import shutil
import statistics
import subprocess
import threading
import time
from pathlib import Path

from context import Context
from inputs import STANDARD_SAMPLES
from markdown import at_most, table
from measure import Command, output_of
from pseudo_terminal import Terminal

FIRST_SCREEN_MS, SLOWER, KEY_MS, CORE_PERCENT, GROWTH = 300, 1.2, 50, 5, 1.1
PIPE_SECONDS, WATCH_SECONDS, WINDOW_SECONDS, WORK_SECONDS = 40, 60, 600, 10

# Two threads go down chains that they draw at random, so that hardly two samples share a stack.
SOURCE = """\
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
typedef unsigned long step(unsigned long, int);
static step *steps[8];
#define STEP(name) static unsigned long name(unsigned long x, int depth) { \\
    x = x * 6364136223846793005 + 1442695040888963407; \\
    for (volatile int i = 0; i < 50; i++) {} \\
    return depth ? steps[x >> 61](x, depth - 1) + 1 : x; }
STEP(a) STEP(b) STEP(c) STEP(d) STEP(e) STEP(f) STEP(g) STEP(h)
static step *steps[8] = {a, b, c, d, e, f, g, h};
static volatile unsigned long rounds[2][16];
static void *work(void *own) {
    for (unsigned long x = (unsigned long)own;; ++*(volatile unsigned long *)own) x = a(x, 20); }
int main(int argc, char **argv) {
    pthread_t thread;
    for (int i = 0; i < 2; i++) pthread_create(&thread, 0, work, (void *)rounds[i]);
    usleep(atof(argv[argc - 1]) * 1e6);
    printf("%lu\\n", rounds[0][0] + rounds[1][0]);
}
"""


def seconds_until(terminal: Terminal, text: bytes, start: float) -> float:
    terminal.read_until(text)
    return time.perf_counter() - start


def open_file(context: Context, path: Path) -> tuple[float, float]:
    """The seconds to the first screen, and to the last."""
    start = time.perf_counter()
    terminal = Terminal([context.profnav, "--view", "flat", path], 80, 24)
    first = seconds_until(terminal, b"quit", start)
    seconds, size, _ = terminal.drain(start, -1)
    terminal.close()
    return first, seconds if size else first


def trickle(path: Path, fifo: Path, seconds: float) -> None:
    start, size = time.perf_counter(), path.stat().st_size
    with path.open("rb") as source, fifo.open("wb", buffering=0) as sink:
        while block := source.read(1 << 16):
            sink.write(block)
            time.sleep(max(start + seconds * source.tell() / size - time.perf_counter(), 0))


def keys_while_reading(context: Context, path: Path, seconds: float) -> dict[str, list[float]]:
    """The pauses are just over that after which a snapshot is taken in, so that keys meet one."""
    fifo, pauses = context.cache / "live.fifo", random.Random(1)
    fifo.unlink(missing_ok=True)
    os.mkfifo(fifo)
    writer = threading.Thread(target=trickle, args=(path, fifo, seconds))
    writer.start()
    terminal = Terminal([context.profnav, fifo], 80, 24)
    terminal.read_until(b"quit")
    times: dict[str, list[float]] = {"Help": [], "Another view": []}
    while writer.is_alive():
        for kind, key, reply in [("Another view", b"4", b"Call tree"), ("Help", b"?", b"In Tree"),
                                 ("Help", b"\033", b"Call tree"), ("Another view", b"1", b"Funct")]:
            terminal.idle(pauses.uniform(0.7, 0.8))
            start = time.perf_counter()
            os.write(terminal.fd, key)
            times[kind].append(1000 * seconds_until(terminal, reply, start))
    terminal.close()
    return times


def resident_mib(terminal: Terminal) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", terminal.of_each_thread("status")[0])[0]) / 1024


def watch(context: Context, program: Path, seconds: float, *options: str) -> list[str]:
    """The share of a core that it takes, and its memory in the second tenth and in the last."""
    with subprocess.Popen([program, str(2 * seconds + 9)], stdout=subprocess.DEVNULL) as work:
        terminal = Terminal([context.profnav, "--pid", str(work.pid), *options], 80, 24)
        memory = []
        for _ in range(100):
            terminal.idle(seconds / 100)
            memory.append(resident_mib(terminal))
        share = 100 * terminal.cpu_seconds() / seconds
        terminal.close()
        work.kill()
    early, late = max(memory[10:20]), max(memory[90:])
    return [f"`{' '.join(['--pid', *options])}`", f"{seconds:g}", at_most(share, CORE_PERCENT),
            f"{early:.0f} → {late:.0f}", at_most(late / early, GROWTH) if options else ""]


def rounds_watched(context: Context, program: Path, seconds: float) -> int:
    with subprocess.Popen([program, str(seconds)], stdout=subprocess.PIPE) as work:
        terminal = Terminal([context.profnav, "--pid", str(work.pid)], 80, 24)
        while work.poll() is None:
            terminal.idle(0.5)
        terminal.close()
        return int(work.communicate()[0])


def slowdown(context: Context, program: Path, seconds: float) -> str:
    perf: Command = [*"perf record -q -g -F 999 -N -o".split(), program.with_name("perf.data")]
    turns = [(int(output_of([program, str(seconds)])),
              int(output_of([*perf, program, str(seconds)])),
              rounds_watched(context, program, seconds)) for _ in range(2 * context.runs)]
    with_perf, with_us = (statistics.median(100 * (1 - turn[i] / turn[0]) for turn in turns)
                          for i in (1, 2))
    verdict = "met" if with_us <= with_perf else "**missed**"
    return (f"On two busy cores, the program does {with_us:.1f}% less work while it is watched, "
            f"and {with_perf:.1f}% less under `perf record -g` ({verdict}).")


def recording(context: Context, scale: float) -> list[str]:
    probe = subprocess.run([context.profnav, "--run", "true"], capture_output=True, text=True)
    if not shutil.which("cc") or "cannot record" in probe.stderr:
        return ["Watching is not measured: it needs cc, and leave to record."]
    program = context.cache / "live.d" / "chains"
    program.parent.mkdir(exist_ok=True)
    program.with_suffix(".c").write_text(SOURCE)
    output_of(["cc", "-O0", "-g", "-pthread", program.with_suffix(".c"), "-o", program])
    rows = [watch(context, program, WATCH_SECONDS * scale),
            watch(context, program, WINDOW_SECONDS * scale, "--window", f"{10 * scale:g}s")]
    return [table(["Watching", "Seconds", "% of a core", "MiB", "Growth"], rows),
            slowdown(context, program, WORK_SECONDS) if shutil.which("perf") else ""]


def run(context: Context) -> list[str]:
    input, scale = context.input("perf-script"), min(context.samples / STANDARD_SAMPLES, 1)
    if not context.is_read_right(input):
        return []
    turns = [(*open_file(context, input.path),
              context.time_report("flat", [input.path]).wall) for _ in range(context.runs)]
    first, last, report = map(min, zip(*turns))
    keys = keys_while_reading(context, input.path, PIPE_SECONDS * scale)
    return [
        f"`perf-script` with {context.size_note}.",
        table(["First screen ms", "Last screen s", "`--report flat` s", "Ratio"],
              [[at_most(1000 * first, FIRST_SCREEN_MS), f"{last:.2f}", f"{report:.2f}",
                at_most(last / report, SLOWER)]]),
        table(["Keys while it comes through a pipe", "Count", "Median ms", "Slowest ms"],
              [[kind, str(len(ms)), f"{statistics.median(ms):.1f}", at_most(max(ms), KEY_MS)]
               for kind, ms in keys.items()]),
        *recording(context, scale),
    ]
