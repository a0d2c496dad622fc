"""What the sections share: the settings of this run, and the wrong answers found so far."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable

from answers import given_answer, true_answer
from inputs import FORMATS, STANDARD_SAMPLES, Input, generated
from measure import Command, Cost, Failed, TooSlow, best_of


@dataclass
class Context:
    build: Path
    cache: Path
    samples: int
    runs: int
    only: list[str]  # formats and shapes
    script: Path | None
    perf_data: Path | None
    tsc: Path | None
    earlier: Path | None
    wrong: list[str] = field(default_factory=list)

    @property
    def profnav(self) -> Path:
        return self.build / "profnav"

    @property
    def size_note(self) -> str:
        if self.samples == STANDARD_SAMPLES:
            return f"{self.samples:,} samples"
        return f"{self.samples:,} samples (the targets are set for {STANDARD_SAMPLES:,})"

    def chosen(self, names: Iterable[str]) -> list[str]:
        """Those that the command line names, or all if it names none of them."""
        names = list(names)
        return [name for name in names if name in self.only] or names

    def input(self, format: str, times: int = 1) -> Input:
        return generated(self.build / "genprofile", self.cache, FORMATS[format],
                         self.samples * times)

    def report_command(self, report: str, files: Command) -> Command:
        return [self.profnav, "--report", report, *files]

    def time_report(self, report: str, files: Command, limit: float = 3600) -> Cost:
        return best_of(self.runs, self.report_command(report, files), limit=limit)

    def time_flat_by_jobs(self, files: Command) -> tuple[Cost, Cost]:
        """On all cores, and on one."""
        return self.time_report("flat", files), self.time_report("flat", ["--jobs", "1", *files])

    def note_wrong(self, path: Path, what: object) -> None:
        self.wrong.append(f"{path}: {what}")
        print(f"wrong answer: {self.wrong[-1]}", file=sys.stderr)

    def is_read_right(self, input: Input, limit: float = 3600) -> bool:
        """Also brings the input into the page cache."""
        try:
            given, true = given_answer(self.profnav, input, limit), true_answer(input)
        except TooSlow:
            raise
        except Failed as failure:
            self.note_wrong(input.path, failure)
            return False
        if given != true:
            self.note_wrong(input.path, f"{given} instead of {true}")
        return given == true
