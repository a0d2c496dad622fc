"""How long Annotate takes on a large function, from its key to its screen."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from context import Context
from key_script import Kind, Step
from markdown import at_most, table
from measure import Command, output_of
from section_labels import walk

INSTRUCTIONS, OPEN_MS = 10_000, 100
LINES, BASE = 1000, 0x7F00_0000_0000

SOURCE = """\
volatile int sink;
static inline __attribute__((always_inline)) int mix(int a, int b) { return (a ^ sink) * b + a; }
__attribute__((noinline)) void leaf(int n) { sink = n; }
__attribute__((noinline)) void large(int n)
{
%s}
int main(int argc, char **argv) { large(argc); return !argv; }
"""


def build(folder: Path) -> dict[str, int]:
    """Returns the address of each symbol."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = (f"    if (sink > {i}) leaf(n = mix(n, {2 * i + 1001}));\n" for i in range(LINES))
    (folder / "large.c").write_text(SOURCE % "".join(lines))
    output_of(["cc", "-O1", "-g", "-fPIE", "-pie", folder / "large.c", "-o", folder / "large"])
    symbols = (line.split() for line in output_of(["nm", folder / "large"]).splitlines())
    return {words[2]: int(words[0], 16) for words in symbols if len(words) == 3}


def write_capture(folder: Path, chains: list[list[int]]) -> Command:
    lines = [f"totk-prof 1\nbase {BASE:x}\nmodule {BASE:x} 1000000 large"]
    for chain in chains:
        lines.append(f"rip {BASE + chain[0]:x} 1")
        lines.append("stack 1 " + " ".join(f"{BASE + address:x}" for address in chain))
    (folder / "large.prof").write_text("\n".join(lines) + "\n")
    return [folder / "large.prof", folder / "large"]


def instructions(context: Context, files: Command) -> list[dict[str, str]]:
    options = ["--symbol", "large", "--format", "json", *files]
    rows = json.loads(output_of(context.report_command("annotate", options)))["rows"]
    return [row for row in rows if row["kind"] == "code"]


def time_opening(context: Context, files: Command, listing: str) -> float:
    command = [context.profnav, "--view", "flat", "--listing", listing, *files]
    return min(walk(command, [Step("Annotate", Kind.CHANGE, "a", "a")])[0].ms
               for _ in range(context.runs))


def run(context: Context) -> list[str]:
    if not shutil.which("cc") or not shutil.which("nm"):
        return ["Not measured: it needs cc and nm."]
    folder = context.cache / "annotate"
    at = build(folder)
    code = instructions(context, write_capture(folder, [[at["large"]]]))
    addresses = [int(row["address"], 16) for row in code]
    returns = [after for row, after in zip(code, addresses[1:]) if "<leaf>" in row["text"]]
    files = write_capture(folder, [[address] for address in addresses] +
                          [[at["leaf"], address] for address in returns])
    total = sum(int(row["total"]) for row in instructions(context, files))
    if len(code) < INSTRUCTIONS or total != len(addresses) + len(returns):
        context.note_wrong(folder / "large", f"{len(code)} instructions, which total {total}")
    rows = [[listing, at_most(time_opening(context, files, listing), OPEN_MS)]
            for listing in ("both", "code", "source")]
    return [f"A function of {len(code):,} instructions.", table(["`--listing`", "ms"], rows)]
