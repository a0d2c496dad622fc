"""Whether the inputs that once took quadratic time or memory stay linear, or within a bound."""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from context import Context
from inputs import STANDARD_SAMPLES
from markdown import figure, table, verdict
from measure import Command, Cost, best_of
from section_shapes import LEAST_SIZE, LIMIT_SECONDS, MOST_GROWTH, TIMES, growth
from shapes import FIRST, address_of, write_map

FUNCTIONS = 200_000
RULES_SECONDS = 5  # the limit of rules beside a capture


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    write: Callable[[Path, int], Command]  # fills a folder, and returns the arguments
    is_within: Callable[[Cost, Cost], bool]
    status: int = 0


def write_dumps(folder: Path, count: int) -> Command:
    with (folder / "app.map").open("w") as out:
        write_map(out, FUNCTIONS)
    base = address_of(0) - 0x1000
    for i in range(count):
        (folder / f"run.f{i}").write_text(
            f"totk-prof 1\nbase {base:x}\nmodule {base:x} 1000000 C:\\app.exe\n"
            f"tstack 1 1.0 {address_of(FIRST + i):x} {address_of(0):x}\n")
    return ["--report", "flat", *(folder / f"run.f{i}" for i in range(count))]


def write_recursion(folder: Path, depth: int) -> Command:
    """A sample at every level of one function that calls itself."""
    (folder / "trace").write_text(json.dumps(
        [{"ph": "X", "name": "f", "ts": i, "dur": 2 * (depth - i)} for i in range(depth)]))
    return ["--report", "tree", "--invert", "--top", "0", folder / "trace"]


def write_slices(folder: Path, count: int) -> Command:
    """Both the slices and the cells grow: 1,000 slices are four hours long."""
    (folder / "trace").write_text(json.dumps(
        [{"ph": "X", "name": "f", "tid": i, "ts": i, "dur": count * 14_400_000}
         for i in range(count)]))
    return ["--report", "heatmap", folder / "trace"]


def write_rules(folder: Path, names: int) -> Command:
    """Each name costs the patterns nearly as much as one may."""
    (folder / ".profnavrc").write_text("blocked name ^(a+)+$\n" * 100)
    (folder / "stacks").write_text("".join(f"main;{'a' * 16}{i} 1\n" for i in range(names)))
    return ["--report", "flat", folder / "stacks"]


def is_linear(before: Cost, after: Cost) -> bool:
    return max(growth(before, after)) <= MOST_GROWTH


CASES = [
    Case("Dumps whose map is found beside them", 400, write_dumps,
         lambda before, after: growth(before, after)[0] < 2),
    Case("Levels of recursion, all printed inverted", 20_000, write_recursion,
         lambda before, after: growth(before, after)[1] <= MOST_GROWTH),
    Case("Slices of hours in a heat map", 1000, write_slices, is_linear),
    Case("Names under slow rules beside them", 100_000, write_rules,
         lambda before, after: after.cpu < RULES_SECONDS + 1, status=1),
]


def measure(context: Context, case: Case, size: int) -> Cost:
    folder = context.cache / "growth"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return best_of(context.runs, [context.profnav, *case.write(folder, size)],
                   limit=LIMIT_SECONDS, status=case.status)


def run(context: Context) -> list[str]:
    rows = []
    for case in CASES:
        small = max(case.size * context.samples // STANDARD_SAMPLES // TIMES, LEAST_SIZE)
        if case.status:  # less would not reach the limit
            small = case.size // TIMES
        before, after = (measure(context, case, size) for size in (small, small * TIMES))
        time, memory = growth(before, after)
        rows.append([case.name, figure(small * TIMES), f"{after.cpu:.2f} s ×{time:.1f}",
                     f"{after.peak:,.0f} MiB ×{memory:.1f}",
                     verdict(case.is_within(before, after))])
    return [table(["What grows", "Size", "CPU time", "Peak memory", "Target"], rows)]
