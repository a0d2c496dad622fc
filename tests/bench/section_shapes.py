"""Whether loading and the main reports stay linear on extreme profiles."""

from __future__ import annotations

from context import Context
from inputs import FORMATS, STANDARD_SAMPLES, Input
from markdown import WRONG, figure, table, verdict
from measure import Cost, Failed, TooSlow, spelled
from shapes import SHAPES, WRITERS, Shape, shaped

TIMES = 4
MOST_GROWTH = 8  # linear work grows 4 times, and a little more as caches fill; quadratic 16 times
LIMIT_SECONDS = 60
LEAST_SIZE = 16
CLOCK_NOISE = 0.01  # seconds; shorter times count as this

# The cheapest report stands for loading.
REPORTS = {"Load": "info", "Flat": "flat", "Tree": "tree", "Threads": "threads",
           "Summary": "summary"}

HEADER = ["Shape", "Format", "Size", *REPORTS, "Linear"]


def growth(before: Cost, after: Cost) -> tuple[float, float]:
    return after.cpu / max(before.cpu, CLOCK_NOISE), after.peak / before.peak


def measure(context: Context, report: str, inputs: list[Input]) -> tuple[str, bool]:
    """A cell, and whether it is linear."""
    try:
        before, after = (context.time_report(report, input.files, LIMIT_SECONDS)
                         for input in inputs)
    except TooSlow as failure:
        return str(failure), False
    except Failed as failure:
        context.note_wrong(inputs[-1].path, f"{report}: {failure}")
        return WRONG, False
    time, memory = growth(before, after)
    return (f"{after.cpu:.2f} s ×{time:.1f}, {after.peak:,.0f} MiB ×{memory:.1f}",
            max(time, memory) <= MOST_GROWTH)


def try_shape(context: Context, shape: Shape, format: str) -> tuple[list[str], list[str]]:
    """A row, and the commands that were not linear."""
    small = max(shape.size * context.samples // STANDARD_SAMPLES // TIMES, LEAST_SIZE)
    inputs = [shaped(context.cache, FORMATS[format], shape, size)
              for size in (small, small * TIMES)]
    row, commands = [shape.name, format, figure(small * TIMES)], []
    try:
        if not all(context.is_read_right(input, LIMIT_SECONDS) for input in inputs):
            return [*row, WRONG], []
    except TooSlow:
        pass  # which the cells will show
    for report in REPORTS.values():
        cell, is_linear = measure(context, report, inputs)
        row.append(cell if is_linear or cell == WRONG else f"**{cell}**")
        if not is_linear:
            names = [file.name for file in inputs[-1].files]
            commands.append(spelled(["profnav", "--report", report, *names]))
    return [*row, verdict(not commands)], commands


def run(context: Context) -> list[str]:
    results = [try_shape(context, SHAPES[shape], format)
               for shape in context.chosen(SHAPES) for format in context.chosen(WRITERS)]
    slow = [f"    {command}" for _, commands in results for command in commands]
    return [f"CPU time and peak memory at the size given, each with its growth from 1/{TIMES} of "
            f"that size. Growth up to ×{MOST_GROWTH} counts as linear.",
            table(HEADER, [row for row, _ in results]),
            *(["Not linear, in the cache folder:", "\n".join(slow)] if slow else [])]
