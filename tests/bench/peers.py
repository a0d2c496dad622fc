"""Other programs that read the same inputs."""

from __future__ import annotations

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from inputs import Input
from measure import Command

PARSE_JSON = "JSON.parse(require('fs').readFileSync(process.argv[1], 'utf8'))"


@dataclass(frozen=True)
class Peer:
    name: str
    command: Command | None  # None if it is not installed
    report: str = "flat"  # the one of ours that does the same job
    speedup_target: float | None = None


def if_installed(*command: str | Path) -> Command | None:
    return command if shutil.which(command[0]) else None


def peer_for(input: Input, script: Path | None) -> Peer | None:
    if input.format.name == "totk":
        command = [sys.executable, script, *input.files] if script else None
        return Peer("prof_report.py", command, report="summary", speedup_target=25)
    if input.format.name == "pprof":
        return Peer("go tool pprof", if_installed(
            "go", "tool", "pprof", "-top", "-nodecount=40", "-symbolize=none", input.path))
    if input.format.name in ("cpuprofile", "trace-event"):
        return Peer("node's JSON.parse", if_installed("node", "-e", PARSE_JSON, input.path))
    return None


def perf_reports(recording: Path) -> list[Peer]:
    """With totals, as ours has them, and without."""
    return [Peer(f"perf report {mode}",
                 if_installed("perf", "report", "--stdio", mode, "-g", "none", "-i", recording),
                 speedup_target=target)
            for mode, target in [("--children", 10), ("--no-children", 1.7)]]
