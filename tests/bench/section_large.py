"""The explorer on ten times the samples: its filters and views, and its memory."""

from __future__ import annotations

from contextlib import closing
from statistics import median

from context import Context
from key_script import Kind, script
from markdown import WRONG, at_most, figure, table
from measure import Command, Failed
from pseudo_terminal import Terminal
from section_keys import COLUMNS, LINES, SAMPLES_PER_SECOND, Press, Walk, best_presses, press

TIMES = 10
MEDIAN_MS, SLOWEST_MS, SILENT_MS = 30, 200, 100
LOAD_MIB, RELOAD_MIB = 600, 1100
SLOWEST_LISTED = 6


def opened(command: Command) -> Terminal:
    terminal = Terminal(command, COLUMNS, LINES)
    terminal.wait_for(b"Flat")
    return terminal


def changes(context: Context, command: Command) -> list[Press]:
    steps = [step for step in script(TIMES * context.samples / SAMPLES_PER_SECOND)
             if step.kind not in (Kind.MOVE, Kind.PAGE)]
    walks = []
    for _ in range(context.runs):
        with closing(opened(command)) as terminal:
            walks.append(Walk([press(terminal, step) for step in steps], 0, 0))
    return [each for each in best_presses(walks) if each.step.kind is Kind.CHANGE]


def peaks(command: Command) -> tuple[float, float]:
    """When it has been opened and is idle, and after `R`."""
    with closing(opened(command)) as terminal:
        idle = terminal.peak()
        terminal.send(b"R")
        return idle, terminal.peak()


def run(context: Context) -> list[str]:
    input = context.input("totk-timed", TIMES)
    if not context.is_read_right(input):
        return [WRONG]
    command = [context.profnav, *input.files]
    try:
        presses, alone = changes(context, command), changes(context, [*command, "--jobs", "1"])
        opening, reloading = peaks(command)
    except Failed as failure:
        context.note_wrong(input.path, failure)
        return [WRONG]
    times, times_alone = [each.ms for each in presses], [each.ms for each in alone]
    slowest = sorted(presses, key=lambda each: -each.ms)[:SLOWEST_LISTED]
    return [
        f"`totk-timed` with {TIMES * context.samples:,} samples; {len(times)} filters, toggles and "
        f"changes of view, of which {sum(ms > SILENT_MS for ms in times)} take over "
        f"{SILENT_MS} ms.",
        table(["What", "Measured", "With `--jobs 1`"], [
            ["Median ms", at_most(median(times), MEDIAN_MS), figure(median(times_alone))],
            ["Slowest ms", at_most(max(times), SLOWEST_MS), figure(max(times_alone))],
            ["Most ms without a sign of work",
             at_most(max(each.silent_ms for each in presses), SILENT_MS),
             figure(max(each.silent_ms for each in alone))],
            ["Peak MiB of `--report flat`",
             at_most(context.time_report("flat", input.files).peak, LOAD_MIB)],
            ["Peak MiB of the explorer, until it is idle", figure(opening)],
            ["Peak MiB with `R`", at_most(reloading, RELOAD_MIB)]]),
        table(["View", "Slowest keys", "ms", "CPU ms"],
              [[each.step.view, f"`{each.step.name}`", figure(each.ms), figure(each.cpu_ms)]
               for each in slowest]),
    ]
