"""How long Why takes, from its key to its screen, with nothing worked out before."""

from __future__ import annotations

import random
from pathlib import Path

from context import Context
from inputs import FORMATS, STANDARD_SAMPLES
from key_script import Kind, Step
from markdown import at_most, table
from measure import Command, output_of
from section_labels import walk
from shapes import FIRST, address_of, write_map

SAMPLES_MS, DUMPS_MS = 200, 1000
DUMPS, THREADS, TICKS, FUNCTIONS = 400, 8, 300, 2000


def dump(number: int) -> str:
    """The main thread waits while a worker runs, and the others come and go."""
    rng = random.Random(number)
    base, system = address_of(0) - 0x1000, 0x7000_0000_0000
    lines = [f"totk-prof 1\nbase {base:x}\nframe {number} interval_ms {TICKS - 20}\nmain 1",
             f"module {base:x} 1000000 C:\\app.exe\nmodule {system:x} 1000 C:\\ntdll.dll"]
    for tick in range(TICKS):
        is_stalled = 40 <= tick < TICKS - 30
        for thread in range(1, THREADS + 1):
            function = FIRST + rng.randrange(FUNCTIONS - FIRST)
            runs = rng.random() < 0.3
            if thread <= 2:
                runs = is_stalled == (thread == 2)
                function = FIRST + thread + number % 5 if is_stalled else function
            chain = [*([] if runs else [system]), address_of(function), address_of(0)]
            lines.append(f"tstack {thread} {tick} " + " ".join(f"{at:x}" for at in chain))
    return "\n".join(lines) + "\n"


def write_dumps(folder: Path, count: int) -> Command:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "app.map").open("w") as out:
        write_map(out, FUNCTIONS)
    for number in range(count):
        (folder / f"run.f{number}").write_text(dump(number))
    return [folder / "app.map", *(folder / f"run.f{number}" for number in range(count))]


def time_why(context: Context, files: Command) -> float:
    output_of(context.report_command("why", files))  # a refusal would be quick too
    command = [context.profnav, "--view", "flat", *files]
    return min(walk(command, [Step("Why", Kind.CHANGE, "8", "8")])[0].ms
               for _ in range(context.runs))


def run(context: Context) -> list[str]:
    count = max(DUMPS * context.samples // STANDARD_SAMPLES, 2)
    rows = [[name, at_most(time_why(context, context.input(name).files), SAMPLES_MS)]
            for name in context.chosen(FORMATS)]
    rows.append([f"{count} dumps of {THREADS * TICKS:,} samples",
                 at_most(time_why(context, write_dumps(context.cache / "dumps", count)), DUMPS_MS)])
    return [f"Each format with {context.size_note}.", table(["Input", "ms"], rows)]
