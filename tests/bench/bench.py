"""
Measures profnav against its targets and prints Markdown tables; docs/performance.md has the
method. The status is 1 for a wrong answer, and 0 whether or not the targets are met.
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from pathlib import Path

import hardware
import section_annotate
import section_edges
import section_growth
import section_jfr
import section_keys
import section_labels
import section_large
import section_live
import section_load
import section_perf_data
import section_scale
import section_search
import section_shapes
import section_symbols
import section_why
from context import Context
from inputs import FORMATS, STANDARD_SAMPLES
from markdown import replace_block
from measure import Failed
from shapes import SHAPES

ROOT = Path(__file__).resolve().parents[2]
DOCUMENT = ROOT / "docs" / "performance.md"
SCRIPT = ROOT.parent / "shared" / "peers" / "prof_report.py"

SECTIONS = {
    "load": section_load.run,
    "perf-data": section_perf_data.run,
    "edges": section_edges.run,
    "jfr": section_jfr.run,
    "keys": section_keys.run,
    "large": section_large.run,
    "live": section_live.run,
    "labels": section_labels.run,
    "why": section_why.run,
    "symbols": section_symbols.run,
    "search": section_search.run,
    "annotate": section_annotate.run,
    "scale": section_scale.run,
    "shapes": section_shapes.run,
    "growth": section_growth.run,
}


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME",
        help=f"run only these sections ({', '.join(SECTIONS)}), formats ({', '.join(FORMATS)}) "
             f"or shapes ({', '.join(SHAPES)})")
    add("--build", type=existing, default=str(ROOT / "build"), metavar="DIR",
        help="where profnav and genprofile are (build)")
    add("--cache", type=Path, default=os.environ.get("BENCH_CACHE") or None, metavar="DIR",
        help="where inputs are kept ($BENCH_CACHE, or bench in the build folder)")
    add("--samples", type=positive, default=STANDARD_SAMPLES, metavar="N",
        help="in a generated input; shapes shrink in step (%(default)s)")
    add("--runs", type=positive, default=3, metavar="N", help="take the best of N (%(default)s)")
    add("--script", type=existing, default=SCRIPT if SCRIPT.exists() else None, metavar="FILE",
        help="prof_report.py, to compare with")
    add("--perf-data", type=existing, metavar="FILE", help="a recording, instead of making one")
    add("--tsc", type=existing, default=shutil.which("tsc"), metavar="FILE",
        help="the TypeScript compiler, to record")
    add("--earlier", type=existing, metavar="FILE",
        help="an earlier build of profnav, for labels to compare with")
    add("--update-docs", action="store_true", help="also write the tables to docs/performance.md")
    args = parser.parse_intermixed_args()
    for name in args.names:
        if name not in [*SECTIONS, *FORMATS, *SHAPES]:
            parser.error(f"{name} is no section, format or shape")
        if args.update_docs and name not in SECTIONS:
            parser.error("--update-docs takes whole sections")
    return args


def run_section(context: Context, name: str, update_docs: bool) -> None:
    print(f"## {name}\n", flush=True)
    wrong_before = len(context.wrong)
    text = "\n\n".join([f"{hardware.describe()} Best of {context.runs}.", *SECTIONS[name](context)])
    print(f"{text}\n", flush=True)
    if update_docs and len(context.wrong) == wrong_before:
        replace_block(DOCUMENT, name, text)


def main() -> int:
    args = parse_arguments()
    context = Context(
        build=args.build, cache=(args.cache or args.build / "bench").absolute(),
        samples=args.samples, runs=args.runs, only=args.names, script=args.script,
        perf_data=args.perf_data, tsc=args.tsc, earlier=args.earlier)
    try:
        for name in context.chosen(SECTIONS):
            run_section(context, name, args.update_docs)
    except (Failed, OSError) as error:
        print(f"bench: cannot go on: {error}", file=sys.stderr)
        return 2
    return 1 if context.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
