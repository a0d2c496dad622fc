"""A flat report of each format, against md5sum of the same bytes and against its peer."""

from __future__ import annotations

from context import Context
from inputs import FORMATS, Input
from markdown import WRONG, at_least, at_most, figure, megabytes, table
from measure import Cost, Failed, best_of
from peers import Peer, peer_for

# Time as a multiple of md5sum's, and peak MiB.
TARGETS = {
    "totk": (1.2, 195),
    "totk-timed": (0.7, 260),
    "perf-script": (0.3, 260),
    "folded": (0.6, 156),
    "pprof": (4, 195),
    "cpuprofile": (1.5, 195),
    "trace-event": (0.8, 520),
}

HEADER = ["Input", "MB", "Wall s", "CPU s", "md5sum s", "× md5sum", "With `--jobs 1`",
          "Peak MiB"]
PEER_HEADER = ["Input", "Peer", "Peer s", "Peer MiB", "Our report", "Our s", "Times as fast"]


def checksum_cells(context: Context, input: Input, ours: Cost, alone: Cost) -> list[str]:
    checksum = best_of(context.runs, ["md5sum", *input.files])
    most_ratio, most_peak = TARGETS[input.format.name]
    return [figure(ours.wall), figure(ours.cpu), figure(checksum.wall),
            at_most(ours.wall / checksum.wall, most_ratio), figure(alone.wall / checksum.wall),
            at_most(ours.peak, most_peak)]


def peer_cells(context: Context, input: Input, peer: Peer, flat: Cost) -> list[str]:
    if not peer.command:
        return ["not installed"]
    try:
        theirs = best_of(context.runs, peer.command)
    except Failed as failure:
        return [f"fails: {failure}"]
    ours = flat if peer.report == "flat" else context.time_report(peer.report, input.files)
    speedup = theirs.wall / ours.wall
    return [figure(theirs.wall), figure(theirs.peak), peer.report, figure(ours.wall),
            at_least(speedup, peer.speedup_target) if peer.speedup_target else figure(speedup)]


def run(context: Context) -> list[str]:
    rows, peer_rows = [], []
    for name in context.chosen(FORMATS):
        input = context.input(name)
        if not context.is_read_right(input):
            rows.append([name, megabytes(input.size), WRONG])
            continue
        ours, alone = context.time_flat_by_jobs(input.files)
        rows.append([name, megabytes(input.size), *checksum_cells(context, input, ours, alone)])
        if peer := peer_for(input, context.script):
            peer_rows.append([name, peer.name, *peer_cells(context, input, peer, ours)])
    return [f"`--report flat` on {context.size_note}.", table(HEADER, rows),
            *([table(PEER_HEADER, peer_rows)] if peer_rows else [])]
