"""Large callgrind and pstats files, against the readers that come with their writers."""

from __future__ import annotations

import cProfile
import itertools
import multiprocessing
import random
import shutil
import sys
from pathlib import Path
from typing import Any, Callable

from answers import flat_report
from context import Context
from inputs import STANDARD_SAMPLES
from markdown import WRONG, at_least, at_most, figure, megabytes, table
from measure import Command, best_of

SIZE, TIMES_AS_FAST, MOST_MIB = 50_000_000, 10, 300
PSTATS = "import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats('tottime').print_stats(40)"


def write_valgrind(path: Path, size: int) -> int:
    """A large program, dumped in parts. Like the others, returns the total cost."""
    rng, total, functions = random.Random(1), 0, max(size // 2500, 2)
    with path.open("w") as out:
        out.write("# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\ncmd: ./app\n"
                  "positions: line\nevents: Ir\nob=(1) /opt/app\n")
        for i in range(functions):
            out.write(f"fl=({i}) /src/part{i // 20}.cc\nfn=({i}) shop::Stage{i}::run(int)\n1 0\n")
        while out.tell() < size:
            for i in range(functions):
                costs = [rng.randrange(1, 100_000) for _ in range(30)]
                total += sum(costs)
                out.write(f"\nfl=({i})\nfn=({i})\n1 0\n" + "".join(f"+1 {n}\n" for n in costs))
                for callee in range(i + 1, min(i + 4, functions)):
                    out.write(f"cfi=({callee})\ncfn=({callee})\ncalls=12 1\n* {costs[0]}\n")
        out.write(f"\ntotals: {total}\n")
    return total


def write_xdebug(path: Path, size: int) -> int:
    """A block for every call."""
    rng, total, functions = random.Random(2), 0, 3000
    with path.open("w") as out:
        out.write("version: 1\ncreator: xdebug 3.2.0\ncmd: /srv/index.php\npositions: line\n\n"
                  "events: Time_(10ns) Memory_(bytes)\n\n")
        for i in range(functions):
            out.write(f"fl=({i}) /srv/src/Part{i}.php\nfn=({i}) App\\Part{i}->run\n8 0 0\n\n")
        while out.tell() < size:
            i, cost = rng.randrange(functions - 5), rng.randrange(1, 5000)
            callee = i + rng.randrange(1, 5)
            total += cost
            out.write(f"fl=({i})\nfn=({i})\n8 {cost} 64\ncfl=({callee})\ncfn=({callee})\n"
                      f"calls=1 0 0\n{9 + callee - i} {cost} 32\n\n")
        out.write(f"summary: {total} 0\n")
    return total


def write_pstats(path: Path, size: int) -> int:
    """Each function calls three others. The clock counts its readings, so its sum is exact."""
    rng = random.Random(3)
    count = max(size // 3540, 1) * 20
    program: dict[str, Any] = {}
    for module in range(count // 20):
        source = "".join(f"def handle_{i}(calls):\n for _ in calls: "
                         + ", ".join(f"handle_{rng.randrange(count)}(())" for _ in range(3)) + "\n"
                         for i in range(module * 20, module * 20 + 20))
        exec(compile(source, f"/srv/app/package{module // 20}/module{module}.py", "exec"), program)
    with cProfile.Profile(itertools.count().__next__, 1.0) as profile:
        for i in range(count):
            program[f"handle_{i}"]([0])
    profile.dump_stats(path)
    return int(sum(entry.inlinetime for entry in profile.getstats()))


def measure(context: Context, name: str, write: Callable[[Path, int], int],
            peer: Command) -> list[str]:
    path = context.cache / f"edges-{name}"
    context.cache.mkdir(parents=True, exist_ok=True)
    with multiprocessing.Pool(1) as pool:  # so that the driver stays small
        total = pool.apply(write, (path, SIZE * context.samples // STANDARD_SAMPLES))
    if flat_report(context.profnav, [path])["total"] != total:
        context.note_wrong(path, f"the total is not {total}")
        return [name, WRONG]
    ours = context.time_report("flat", [path])
    row = [name, megabytes(path.stat().st_size), figure(ours.wall), at_most(ours.peak, MOST_MIB)]
    if not shutil.which(peer[0]):
        return [*row, f"{peer[0]} is not installed"]
    theirs = best_of(context.runs, [*peer, path])
    return [*row, figure(theirs.wall), figure(theirs.peak),
            at_least(theirs.wall / ours.wall, TIMES_AS_FAST)]


def run(context: Context) -> list[str]:
    rows = [measure(context, "valgrind", write_valgrind, ["callgrind_annotate", "--auto=no"]),
            measure(context, "xdebug", write_xdebug, ["callgrind_annotate", "--auto=no"]),
            measure(context, "pstats", write_pstats, [sys.executable, "-c", PSTATS])]
    return [table(["Input", "MB", "Wall s", "Peak MiB", "Its reader: s", "MiB", "Times as fast"],
                  rows)]
