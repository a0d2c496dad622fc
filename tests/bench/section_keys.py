"""How soon the explorer answers a key, and in how many bytes."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from statistics import median

from context import Context
from inputs import Input
from key_script import Kind, Step, preview_script, script
from markdown import WRONG, at_most, figure, table
from measure import Failed
from pseudo_terminal import Terminal

COLUMNS, LINES = 80, 24
WIDE_COLUMNS, WIDE_LINES = 200, 50
SAMPLES_PER_SECOND = 32_000  # the generator's
IDLE_SECONDS = 2
SLOWEST_LISTED = 12
LARGEST_LISTED = 3


@dataclass(frozen=True)
class Target:
    median_ms: int | None = None
    slowest_ms: int | None = None
    most_bytes: int | None = None


TARGETS = {
    Kind.MOVE: Target(slowest_ms=5, most_bytes=400),
    Kind.PREVIEW: Target(slowest_ms=16),
    Kind.PAGE: Target(most_bytes=2500),
    Kind.CHANGE: Target(median_ms=16, slowest_ms=50),
    Kind.SEARCH: Target(slowest_ms=30),
}

HEADER = ["Keys", "Count", "Median ms", "Slowest ms", "Median CPU ms", "Most CPU ms",
          "Median bytes", "Most bytes"]
KEY_HEADER = ["View", "Key", "Kind", "ms", "CPU ms", "Bytes"]


@dataclass(frozen=True)
class Press:
    step: Step
    ms: float
    cpu_ms: float
    size: int
    silent_ms: float


@dataclass(frozen=True)
class Walk:
    presses: list[Press]
    idle_bytes: int
    wake_ups: int


def press(terminal: Terminal, step: Step) -> Press:
    try:
        reply = terminal.send(step.data)
    except Failed as failure:
        raise Failed(f"{step.name} in {step.view}: {failure}") from failure
    return Press(step, reply.seconds * 1000, reply.cpu_seconds * 1000, reply.size,
                 reply.silence * 1000)


def walk(context: Context, input: Input) -> Walk:
    """Each walk has a process of its own, so that none finds what another has cached."""
    command = [context.profnav, *input.files]
    with closing(Terminal(command, WIDE_COLUMNS, WIDE_LINES)) as terminal:
        terminal.wait_for(b"Flat")
        presses = [press(terminal, step) for step in preview_script()]
    with closing(Terminal(command, COLUMNS, LINES)) as terminal:
        terminal.wait_for(b"Flat")
        presses += [press(terminal, step) for step in script(context.samples / SAMPLES_PER_SECOND)]
        return Walk(presses, *terminal.idle(IDLE_SECONDS))


def best_presses(walks: list[Walk]) -> list[Press]:
    """Without those that drew nothing, such as Down on the last row."""
    best = [min(tries, key=lambda press: press.ms) for tries in zip(*(w.presses for w in walks))]
    return [press for press in best if press.size and press.step.kind in TARGETS]


def cell(value: float, target: int | None) -> str:
    return figure(value) if target is None else at_most(value, target)


def kind_row(kind: Kind, presses: list[Press]) -> list[str]:
    times, cpu_times, sizes = zip(*((press.ms, press.cpu_ms, press.size)
                                    for press in presses if press.step.kind is kind))
    target = TARGETS[kind]
    return [kind.value, str(len(times)),
            cell(median(times), target.median_ms), cell(max(times), target.slowest_ms),
            figure(median(cpu_times)), figure(max(cpu_times)),
            figure(round(median(sizes))), cell(max(sizes), target.most_bytes)]


def worst(presses: list[Press]) -> list[Press]:
    """The slowest of all and of each kind, and the largest of the kinds that have a byte target."""
    def distinct(ordered: list[Press]) -> list[Press]:
        first: dict[Step, Press] = {}
        for press in ordered:
            first.setdefault(press.step, press)
        return list(first.values())

    by_time = distinct(sorted(presses, key=lambda press: -press.ms))
    by_size = distinct(sorted(presses, key=lambda press: -press.size))
    listed = by_time[:SLOWEST_LISTED]
    for kind, target in TARGETS.items():
        listed += [press for press in by_time if press.step.kind is kind][:1]
        if target.most_bytes:
            listed += [press for press in by_size if press.step.kind is kind][:LARGEST_LISTED]
    return list(dict.fromkeys(listed))


def run(context: Context) -> list[str]:
    input = context.input("totk-timed")
    if not context.is_read_right(input):
        return [WRONG]
    try:
        walks = [walk(context, input) for _ in range(context.runs)]
    except Failed as failure:
        context.note_wrong(input.path, failure)
        return [WRONG]
    presses = best_presses(walks)
    return [
        f"`totk-timed` with {context.size_note}, at {COLUMNS}x{LINES}; "
        f"the preview at {WIDE_COLUMNS}x{WIDE_LINES}.",
        table(HEADER, [kind_row(kind, presses) for kind in TARGETS]),
        f"With nothing pressed for {IDLE_SECONDS} s: "
        f"bytes {at_most(max(w.idle_bytes for w in walks), 0)}, "
        f"wake-ups {at_most(max(w.wake_ups for w in walks), 0)}.",
        "The slowest keys, then the slowest and the largest of each kind:",
        table(KEY_HEADER, [[press.step.view, f"`{press.step.name}`", press.step.kind.value,
                            figure(press.ms), figure(press.cpu_ms), figure(press.size)]
                           for press in worst(presses)]),
    ]
