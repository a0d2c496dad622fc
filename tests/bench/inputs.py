"""Generated inputs, kept in a cache folder. An input is whole once its answer file exists."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path

from measure import output_of

STANDARD_SAMPLES = 1_000_000


@dataclass(frozen=True)
class Format:
    name: str
    sample_weight: int  # what one sample of a millisecond weighs in the default metric
    has_map: bool = False


FORMATS = {format.name: format for format in [
    Format("totk", 1, has_map=True),
    Format("totk-timed", 1, has_map=True),
    Format("perf-script", 1_000_000),
    Format("folded", 1),
    Format("pprof", 1_000_000),
    Format("cpuprofile", 1000),
    Format("trace-event", 1000),
]}


@dataclass(frozen=True)
class Input:
    format: Format
    path: Path

    @property
    def map_path(self) -> Path:
        return Path(f"{self.path}.map")

    @property
    def answer_path(self) -> Path:
        return Path(f"{self.path}.ans")

    @property
    def files(self) -> list[Path]:
        return [self.path, self.map_path] if self.format.has_map else [self.path]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    def exists(self) -> bool:
        return all(file.exists() for file in [*self.files, self.answer_path])

    def begin_writing(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.answer_path.unlink(missing_ok=True)
        if sys.stderr.isatty():
            print(f"writing {self.path}", file=sys.stderr)


def generated(generator: Path, cache: Path, format: Format, samples: int) -> Input:
    name = format.name if samples == STANDARD_SAMPLES else f"{format.name}-{samples}"
    input = Input(format, cache / name)
    if not input.exists():
        input.begin_writing()
        input.answer_path.write_text(output_of([generator, format.name, str(samples), input.path]))
    return input
