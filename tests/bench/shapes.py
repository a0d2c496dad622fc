"""
Profiles that are extreme in one way each. Every shape has a size, and its input grows in step with
that, so that work which is quadratic anywhere shows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Callable, Iterator, TextIO

from inputs import Format, Input

# A frame is a number: module * MODULE_SPAN + function. Module 0 is the executable.
MODULE_SPAN = 1 << 21
MAIN, HOT, FIRST = 0, 1, 2
HOT_EVERY = 4  # so many samples apart, the chain goes on into HOT, which makes the answer known

Sample = tuple[int, list[int]]  # a thread, and a chain from the root


@dataclass(frozen=True)
class Shape:
    name: str
    size: int
    sample: Callable[[int, int], Sample]  # from the size and the sample's number
    sample_count: Callable[[int], int]
    function_count: Callable[[int], int]  # in the executable
    module_count: Callable[[int], int] = lambda size: 1


def distinct_sample(size: int, i: int) -> Sample:
    """The chain spells the sample's number in octal, low digit first, so chains part early."""
    digits = [FIRST + 8 * level + (i >> 3 * level & 7) for level in range(8)]
    return i % 8, [MAIN, *digits, FIRST + 64 + i % 33]


def threads_sample(size: int, i: int) -> Sample:
    thread = i % size
    return thread, [MAIN, FIRST + 100 + thread, FIRST + i % 7, FIRST + 7 + i // size]


def modules_sample(size: int, i: int) -> Sample:
    passed, leaf = 1 + i * 7 % size, 1 + i % size
    return i % 8, [MAIN, FIRST + i % 97, passed * MODULE_SPAN, leaf * MODULE_SPAN + i // size]


def functions_sample(size: int, i: int) -> Sample:
    return i % 8, [MAIN, *range(FIRST + 4 * i, FIRST + 4 * i + 4)]


def depth_sample(size: int, i: int) -> Sample:
    """Chains part at the root. Half are of distinct functions, and half recurse among three."""
    cycle = size if i % 2 else 3
    return i % 8, [MAIN, FIRST + i, *(FIRST + 100 + (i + level) % cycle for level in range(size))]


SHAPES = {shape.name: shape for shape in [
    Shape("distinct", 1_000_000, distinct_sample, lambda size: size, lambda size: 97),
    Shape("threads", 10_000, threads_sample, lambda size: 40 * size, lambda size: 100 + size),
    Shape("modules", 5000, modules_sample, lambda size: 40 * size, lambda size: 97,
          lambda size: 1 + size),
    Shape("functions", 1_000_000, functions_sample, lambda size: size // 4, lambda size: size),
    Shape("depth", 10_000, depth_sample, lambda size: 100, lambda size: 100 + size),
]}


def samples_of(shape: Shape, size: int) -> Iterator[tuple[int, int, list[int]]]:
    """Microseconds, thread id and chain from the leaf."""
    for i in range(shape.sample_count(size)):
        thread, chain = shape.sample(size, i)
        yield 100 * i, 1000 + thread, [HOT] * (i % HOT_EVERY == 0) + chain[::-1]


def name_of(function: int) -> str:
    return {MAIN: "main", HOT: "hot"}.get(function) or f"f{function}"


def address_of(frame: int) -> int:
    """Functions are 16 bytes long, and start a page into their module."""
    return 0x140000000 + 0x1000 + 16 * frame


@lru_cache(maxsize=1 << 12)
def perf_frame(frame: int) -> str:
    module, function = divmod(frame, MODULE_SPAN)
    path = f"/lib/lib{module}.so" if module else "/bin/app"
    return f"\t{address_of(frame) + 4:x} {name_of(function)}+0x4 ({path})\n"


def write_perf_script(out: TextIO, shape: Shape, size: int) -> None:
    for time, thread, chain in samples_of(shape, size):
        out.write(f"app {thread} {1 + time / 1e6:.6f}: 1000000 cpu-clock: \n"
                  f"{''.join(map(perf_frame, chain))}\n")


@lru_cache(maxsize=1 << 12)
def totk_frame(frame: int) -> str:
    return f" {address_of(frame) + 4:x}"


def write_totk_timed(out: TextIO, shape: Shape, size: int) -> None:
    out.write(f"totk-prof 1\nbase {address_of(0) - 0x1000:x}\nsamples {shape.sample_count(size)}\n")
    for module in range(shape.module_count(size)):
        base = address_of(module * MODULE_SPAN) - 0x1000
        name = f"lib{module}.dll" if module else "app.exe"
        out.write(f"module {base:x} {16 * MODULE_SPAN:x} C:\\app\\{name}\n")
    for time, thread, chain in samples_of(shape, size):
        out.write(f"tstack {thread} {time / 1000:.3f}{''.join(map(totk_frame, chain))}\n")


def write_map(out: TextIO, functions: int) -> None:
    out.write("Address  Size     Align Out     In      Symbol\n"
              f"00001000 {16 * functions:08x}  4096 .text\n"
              f"00001000 {16 * functions:08x}    16         app.obj:(.text)\n")
    for function in range(functions):
        out.write(f"{0x1000 + 16 * function:08x} 00000000     0{'':17}{name_of(function)}\n")


WRITERS = {"totk-timed": write_totk_timed, "perf-script": write_perf_script}


def shaped(cache: Path, format: Format, shape: Shape, size: int) -> Input:
    input = Input(format, cache / f"{format.name}-{shape.name}-{size}")
    if input.exists():
        return input
    input.begin_writing()
    with input.path.open("w") as out:
        WRITERS[format.name](out, shape, size)
    if format.has_map:
        with input.map_path.open("w") as out:
            write_map(out, FIRST + shape.function_count(size))
    total = shape.sample_count(size)
    input.answer_path.write_text(f"total {total}\nhottest {len(range(0, total, HOT_EVERY))} hot\n")
    return input
