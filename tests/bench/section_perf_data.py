"""A real recording of deep chains, against perf report."""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

from answers import flat_report
from context import Context
from markdown import WRONG, at_least, at_most, figure, megabytes, table
from measure import Cost, Failed, best_of, run_once
from peers import Peer, perf_reports

LEAST_SAMPLES = 400_000
MOST_MEMORY_RATIO = 1.5

HEADER = ["Program", "Wall s", "CPU s", "Peak MiB", "profnav is times as fast", "With `--jobs 1`",
          "Memory ratio"]


class Skipped(Exception):
    """Says why there is nothing to measure."""


def record(tsc: Path, recording: Path) -> None:
    """Records the TypeScript compiler while it checks its own bundled source."""
    source = tsc.resolve().parents[1] / "lib" / "typescript.js"
    partial = recording.with_suffix(".part")
    recording.parent.mkdir(parents=True, exist_ok=True)
    partial.unlink(missing_ok=True)
    # That source has type errors, so the compiler's status says nothing about the recording.
    ignoring_status = ["sh", "-c", '"$@" || true', "sh"]
    run_once(["perf", "record", "--no-buildid-cache", "-F", "20000", "-g", "-o", partial, "--",
              *ignoring_status, "node", "--perf-basic-prof", "--no-logfile-per-isolate",
              "--logfile=/dev/null", "--interpreted-frames-native-stack",
              "--max-old-space-size=4096", tsc, "--allowJs", "--checkJs", "--noEmit", source])
    partial.rename(recording)


def find_recording(context: Context) -> Path:
    recording = context.perf_data or context.cache / "perf-data.d" / "perf.data"
    if recording.exists():
        return recording
    if not (context.tsc and shutil.which("node") and shutil.which("perf")):
        raise Skipped("there is no recording (`--perf-data`), and making one takes perf, node "
                      "and tsc (`--tsc`)")
    try:
        record(context.tsc, recording)
    except Failed as failure:
        raise Skipped(f"perf record fails: {failure}") from failure
    return recording


def time_peer(context: Context, peer: Peer) -> tuple[Cost, int | None]:
    """Also gives the total weight of the first event, from the head of the report."""
    if not peer.command:
        raise Skipped("perf is not installed")
    with tempfile.TemporaryFile() as output:
        try:
            cost = best_of(context.runs, peer.command, output)
        except Failed as failure:
            raise Skipped(f"{peer.name} fails: {failure}") from failure
        output.seek(0)
        total = re.search(rb"Event count \(approx\.\): (\d+)", output.read(1 << 16))
    return cost, int(total[1]) if total else None


def cost_cells(cost: Cost) -> list[str]:
    return [figure(cost.wall), figure(cost.cpu), figure(cost.peak)]


def compare(context: Context, recording: Path) -> list[str]:
    try:
        total = flat_report(context.profnav, [recording])["total"]
        samples = flat_report(context.profnav, ["--metric", "samples", recording])["total"]
    except Failed as failure:
        context.note_wrong(recording, failure)
        return [WRONG]
    ours, alone = context.time_flat_by_jobs([recording])
    rows = [["profnav", *cost_cells(ours)], ["profnav --jobs 1", *cost_cells(alone)]]
    for peer in perf_reports(recording):
        theirs, their_total = time_peer(context, peer)
        if their_total not in (None, total):
            context.note_wrong(recording, f"a total of {total}, where perf has {their_total}")
            return [WRONG]
        rows.append([peer.name, *cost_cells(theirs),
                     at_least(theirs.wall / ours.wall, peer.speedup_target or 1),
                     figure(theirs.wall / alone.wall),
                     at_most(ours.peak / theirs.peak, MOST_MEMORY_RATIO)])
    too_few = f" (the targets are set for {LEAST_SAMPLES:,} or more)" * (samples < LEAST_SAMPLES)
    return [f"{samples:,} samples{too_few} in {megabytes(recording.stat().st_size)} MB.",
            table(HEADER, rows)]


def run(context: Context) -> list[str]:
    try:
        return compare(context, find_recording(context))
    except Skipped as reason:
        return [f"Skipped: {reason}."]
