"""How time and memory grow with ten times the samples."""

from __future__ import annotations

from context import Context
from inputs import FORMATS
from markdown import WRONG, at_most, figure, megabytes, table

TIMES = 10
MOST_GROWTH = 12
MOST_BYTES = 5e9

HEADER = ["Input", "MB", "Wall s", "Growth of time", "Peak MiB", "Growth of memory"]


def cells(context: Context, format: str) -> list[str]:
    small = context.input(format)
    if small.path.stat().st_size * TIMES > MOST_BYTES:
        return [f"skipped: over {MOST_BYTES / 1e9:g} GB"]
    large = context.input(format, TIMES)
    sizes = f"{megabytes(small.size)} → {megabytes(large.size)}"
    costs = [context.time_report("flat", input.files)
             for input in (small, large) if context.is_read_right(input)]
    if len(costs) < 2:
        return [sizes, WRONG]
    before, after = costs
    return [sizes,
            f"{figure(before.wall)} → {figure(after.wall)}",
            at_most(after.wall / before.wall, MOST_GROWTH),
            f"{figure(before.peak)} → {figure(after.peak)}",
            at_most(after.peak / before.peak, MOST_GROWTH)]


def run(context: Context) -> list[str]:
    rows = [[format, *cells(context, format)] for format in context.chosen(FORMATS)]
    return [f"`--report flat` on {context.samples:,} and {context.samples * TIMES:,} samples.",
            table(HEADER, rows)]
