"""What a large tree below --symbol-path adds to a load."""

from __future__ import annotations

from pathlib import Path

from context import Context
from markdown import figure, table
from measure import output_of

FILES_IN_FOLDER, MODULES = 100, 500


def write_tree(folder: Path, files: int) -> None:
    """Empty files, and in the last folder a map for each module."""
    for number in range(0, files, FILES_IN_FOLDER):
        leaf = folder / f"{number // 10_000}" / f"{number}"
        leaf.mkdir(parents=True, exist_ok=True)
        for i in range(FILES_IN_FOLDER):
            (leaf / f"file{number + i}.o").touch()
    for i in range(MODULES):
        (leaf / f"m{i}.map").write_text(f"{0x1000:016x} T found{i}\n{0x1100:016x} T end\n")


def run(context: Context) -> list[str]:
    files = max(context.samples // 5, FILES_IN_FOLDER)
    tree, capture = context.cache / f"tree-{files}", context.cache / "modules.prof"
    write_tree(tree, files)
    capture.write_text(f"totk-prof 1\nbase {1 << 24:x}\n" + "".join(
        f"module {i + 1 << 24:x} 10000 m{i}.dll\nrip {(i + 1 << 24) + 0x1004:x} 1\n"
        for i in range(MODULES)))
    searching = ["--top", "0", capture, "--symbol-path", tree]
    if output_of(context.report_command("flat", searching)).count("found") != MODULES:
        context.note_wrong(tree, "not every map was found")
    rows = [[name, figure(1000 * context.time_report("flat", command).wall)]
            for name, command in (("None", [capture]), (f"{files:,} files", searching))]
    return [f"A capture of {MODULES} modules.", table(["Search path", "ms"], rows)]
