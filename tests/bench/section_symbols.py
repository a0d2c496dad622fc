"""What a large PDB, and a large debug file with DWARF, add to loading a capture."""

from __future__ import annotations

import json
import re
import shutil
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from context import Context
from inputs import STANDARD_SAMPLES
from markdown import WRONG, at_most, megabytes, table
from measure import output_of

SIZE, ADDRESSES = 100e6, 4000
MOST_SECONDS, MOST_MIB = 1, 200
TOOLS = ["clang++", "lld-link", "ld.lld", "llvm-objcopy", "llvm-symbolizer"]
BASE = 0x7F00_0000_0000

# One unit is compiled. Its copies have another number in every name.
FIRST_UNIT = "unit00000"
SOURCE = """\
namespace engine::unit00000 {
volatile int sink;
template <class T> struct Buffer {
    T *items;
    int count;
    T &operator[](int i) { return items[i % count]; }
    template <class F> void each(F visit)
    {
        for (int i = 0; i < count; i++)
            visit((*this)[i]);
    }
};
template <int N> struct Particle {
    int position, speed;
    void advance(int by) { position += speed * by + N; }
};
template <int N> struct System {
    Buffer<Particle<N>> particles;
    __attribute__((noinline)) void update(int step)
    {
        particles.each([&](Particle<N> &one) { one.advance(step); });
        sink = particles[step].position;
    }
    __attribute__((noinline)) static int run(int step)
    {
        System own{{(Particle<N> *)&sink, sink}};
        own.update(step);
        if constexpr (N > 0)
            step += System<N - 1>::run(step + sink);
        return step * N;
    }
};
template struct System<100>;
}
"""


def link_pdb(objects: list[Path], out: Path) -> None:
    output_of(["lld-link", "/dll", "/noentry", "/debug", "/nodefaultlib", f"/out:{out}", *objects])


def link_elf(objects: list[Path], out: Path) -> None:
    debug = out.with_suffix(".debug")
    output_of(["ld.lld", "-shared", "-Bsymbolic", "--build-id", "-o", out, *objects])
    output_of(["llvm-objcopy", "--only-keep-debug", out, debug])
    output_of(["llvm-objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", out])


@dataclass(frozen=True)
class Kind:
    title: str
    program: str
    symbols: str
    flags: list[str]
    link: Callable[[list[Path], Path], None]


KINDS = [
    Kind("PDB", "game.dll", "game.pdb", ["--target=x86_64-windows-msvc", "-gcodeview"], link_pdb),
    Kind("DWARF", "game.so", "game.debug", ["--target=x86_64-linux-gnu", "-fPIC"], link_elf),
]


def build(kind: Kind, folder: Path, size: float) -> None:
    """Links a few units, to learn how many it takes."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        source, unit = Path(scratch, f"{FIRST_UNIT}.cpp"), Path(scratch, "unit.o")
        source.write_text(SOURCE)
        output_of(["clang++", *kind.flags, "-std=c++17", "-O1", "-g", "-fno-exceptions", "-c",
                   source, "-o", unit])

        def link(count: int) -> int:
            objects = [Path(scratch, f"{i}.o") for i in range(count)]
            for i, path in enumerate(objects):
                path.write_bytes(unit.read_bytes().replace(FIRST_UNIT.encode(), b"unit%05d" % i))
            kind.link(objects, folder / kind.program)
            return (folder / kind.symbols).stat().st_size

        one = (link(20) - link(10)) / 10
        link(int(size / one) + 1)


def layout_of(program: Path) -> tuple[range, int]:
    """The addresses of its code, from the image's start; and the size of the image."""
    with program.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"MZ"):
        size, start = struct.unpack_from("<2I", head, head.index(b".text") + 8)
        return range(start, start + size), struct.unpack_from("<I", head, head.index(b"PE") + 80)[0]
    segments = struct.iter_unpack("<2I8xQ16xQ8x", head[64:64 + 56 * head[56]])
    start, size = next(row[2:] for row in segments if row[:2] == (1, 5))
    return range(start, start + size), 2 * (start + size)


def write_capture(path: Path, program: Path) -> range:
    """Spreads the samples evenly, so that every unit has some."""
    code, size = layout_of(program)
    offsets = code[::max(len(code) // ADDRESSES, 1) | 1]
    path.write_text(f"totk-prof 1\nbase {BASE:x}\nmodule {BASE:x} {size:x} {program.name}\n"
                    + "".join(f"rip {BASE + offset:x} 1\n" for offset in offsets))
    return offsets


def has_right_lines(context: Context, capture: Path, program: Path, offsets: range) -> bool:
    """By file: where two lines start at one address, llvm-symbolizer takes the earlier."""
    flags = ["--relative-address", "--no-inlines"] if program.suffix == ".dll" else []
    told = output_of(["llvm-symbolizer", f"--obj={program}", "--functions=none", *flags,
                      *map(hex, offsets)])
    true = sorted(re.findall(r"(?:^|\n\n).*(unit\d+)\.cpp:[1-9]", told))
    report = json.loads(output_of(context.report_command(
        "flat", ["--by=line", "--top=0", "--format=json", capture, program])))
    given = sorted(place for row in report["rows"] if row["self"]
                   for place in re.findall(r"(unit\d+)\.cpp:\d+$", row["name"]) * row["self"])
    if not true or given != true:
        context.note_wrong(program, "its lines are not those of llvm-symbolizer")
    return bool(true) and given == true


def rows_of(context: Context, kind: Kind) -> list[list[str]]:
    folder = context.cache / f"symbols-{context.samples}" / kind.title
    capture, program, symbols = folder / "run.prof", folder / kind.program, folder / kind.symbols
    if not capture.exists():
        folder.mkdir(parents=True, exist_ok=True)
        build(kind, folder, SIZE * context.samples / STANDARD_SAMPLES)
    offsets = write_capture(capture, program)
    facts = [megabytes(symbols.stat().st_size), f"{len(offsets):,}"]
    if not has_right_lines(context, capture, program, offsets):
        return [[kind.title, *facts, WRONG]]
    bare = context.time_report("flat", [capture])
    costs = {"alone": context.time_report("flat", [capture, symbols]),
             "beside its program": context.time_report("flat", [capture, program])}
    return [[f"{kind.title}, {how}", *facts, at_most(cost.wall - bare.wall, MOST_SECONDS),
             at_most(cost.peak - bare.peak, MOST_MIB)] for how, cost in costs.items()]


def run(context: Context) -> list[str]:
    missing = [tool for tool in TOOLS if not shutil.which(tool)]
    if missing:
        return [f"Skipped: not installed: {', '.join(missing)}."]
    return [table(["Symbols", "MB", "Addresses", "Added s", "Added MiB"],
                  [row for kind in KINDS for row in rows_of(context, kind)])]
