"""What labels cost: those who ask by them, and those who do not."""

from __future__ import annotations

from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Callable, Iterator, TypeVar

from context import Context
from inputs import FORMATS, STANDARD_SAMPLES, Input
from key_script import Kind, Step, script
from labelled import with_label
from markdown import WRONG, at_most, figure, table, verdict
from measure import Command, Cost, best_of, output_of
from pseudo_terminal import Terminal
from section_keys import COLUMNS, LINES, SAMPLES_PER_SECOND, Press, press
from section_shapes import MOST_GROWTH, TIMES, growth

FILTER_MS, SPLIT_MS = 16, 50
MOST_SLOWDOWN = 1.05
TURNS = 4  # of loads, for each run
FILES, SAMPLES_IN_FILE = 1000, 1000
VIEWS = {"Flat": "1", "Threads": "3", "Tree": "4", "Flame": "6"}

Result = TypeVar("Result")


def typed(view: str, command: str, name: str) -> Iterator[Step]:
    yield Step(view, Kind.SETUP, command, command)
    yield Step(view, Kind.CHANGE, "Enter", name)


def label_script(key: str, value: str) -> Iterator[Step]:
    for view, view_key in VIEWS.items():
        yield Step(view, Kind.SETUP, view_key, view_key)
        yield from typed(view, f":label {key}={value}", "filter")
        yield Step(view, Kind.CHANGE, ">", "step")
        yield Step(view, Kind.SETUP, "0", "0")
        if view != "Flat":
            yield from typed(view, f":split {key}", "split")
            yield Step(view, Kind.SETUP, "0", "0")


def walk(command: Command, steps: list[Step]) -> list[Press]:
    with closing(Terminal(command, COLUMNS, LINES)) as terminal:
        terminal.wait_for(b"Flat")
        return [press(terminal, step) for step in steps]


def best(walks: list[list[Press]]) -> list[Press]:
    return [min(tries, key=lambda one: one.ms) for tries in zip(*walks)]


def key_rows(context: Context, input: Input, key: str, value: str) -> list[list[str]]:
    output_of(context.report_command("flat", ["--label", f"{key}={value}", *input.files]))
    steps = list(label_script(key, value))  # which would be timed even if it were refused
    presses = best([walk([context.profnav, *input.files], steps) for _ in range(context.runs)])
    times = {(one.step.name, one.step.view): one.ms for one in presses}
    return [[title.format(key=key),
             *(at_most(times[name, view], target) if (name, view) in times else ""
               for view in VIEWS)]
            for name, title, target in [("filter", "`:label {key}=...`", FILTER_MS),
                                        ("step", "`>` on `{key}`", FILTER_MS),
                                        ("split", "`:split {key}`", SPLIT_MS)]]


def growth_row(name: str, before: Cost, after: Cost, most: float) -> list[str]:
    time, memory = growth(before, after)
    return [name, f"{after.cpu:.2f} s ×{time:.2f}", f"{after.peak:,.0f} MiB ×{memory:.2f}",
            f"≤ ×{most:g}: {verdict(max(time, memory) <= most)}"]


def time_fleet(context: Context, count: int) -> Cost:
    folder = context.cache / f"fleet-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        if not (folder / f"host-{seed}").exists():
            output_of([context.build / "genprofile", "pprof", str(SAMPLES_IN_FILE),
                       folder / f"host-{seed}", str(seed + 1)])
    return context.time_report("tree", ["--split", "capture", folder])


def load_rows(context: Context, plain: Input, unique: Input) -> list[list[str]]:
    usual = context.time_report("flat", plain.files)
    count = max(FILES * context.samples // STANDARD_SAMPLES // TIMES, 1)
    return [
        growth_row("A label that differs on every sample, against none", usual,
                   context.time_report("flat", unique.files), 2),
        growth_row(f"{count * TIMES:,} pprof files split by capture, against {count:,}",
                   time_fleet(context, count), time_fleet(context, count * TIMES), MOST_GROWTH),
    ]


def in_turns(builds: list[Path], count: int,
             measure: Callable[[Path], Result]) -> list[list[Result]]:
    """Both results of each turn. Who goes first changes, as the second finds freed memory."""
    return [[measure(build) for build in builds[::step]][::step]
            for step in islice(cycle([1, -1]), count)]


def earlier_rows(context: Context, earlier: Path) -> list[list[str]]:
    """The two builds take turns, so that a busy spell slows both; the median ratio counts."""
    builds = [earlier, context.profnav]
    turns: dict[str, list[list[float]]] = {}
    for name in context.chosen(FORMATS):
        files = context.input(name).files
        turns[f"Load {name}"] = in_turns(
            builds, TURNS * context.runs,
            lambda build: best_of(1, [build, "--report", "flat", *files]).cpu * 1000)

    files = context.input("totk-timed").files
    steps = script(context.samples / SAMPLES_PER_SECOND)
    walks = in_turns(builds, context.runs, lambda build: walk([build, *files], steps))
    for kind in (Kind.MOVE, Kind.CHANGE, Kind.SEARCH):
        turns[kind.value] = [[old.cpu_ms, new.cpu_ms] for pair in walks for old, new in zip(*pair)
                             if old.step.kind is kind and old.size]
    return [[name, *(figure(median(times)) for times in zip(*pairs)),
             at_most(median(new / old for old, new in pairs), MOST_SLOWDOWN)]
            for name, pairs in turns.items()]


def run(context: Context) -> list[str]:
    plain = context.input("pprof")
    routed = with_label(plain, "route", 8, lambda i: f"/api/{i}")
    unique = with_label(plain, "span", context.samples, lambda i: f"{i * 2654435761:016x}")
    if not all(context.is_read_right(input) for input in (plain, routed, unique)):
        return [WRONG]
    parts = [
        f"Milliseconds for a key, on `pprof` with {context.size_note}.",
        table(["Key", *VIEWS], key_rows(context, plain, "thread", "job-3")
              + key_rows(context, routed, "route", "/api/3")),
        table(["Load", "CPU time", "Peak memory", "Target"], load_rows(context, plain, unique)),
    ]
    if context.earlier:
        parts += ["Median CPU milliseconds without labels, against the earlier build:",
                  table(["What", "Earlier", "Now", "Ratio"],
                        earlier_rows(context, context.earlier))]
    return parts
