"""Checks what profnav says about an input against what its generator knows."""

from __future__ import annotations

import json
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from inputs import Input
from measure import Command, output_of


@dataclass(frozen=True)
class Answer:
    total: int
    hottest: str
    hottest_self: int


def flat_report(profnav: Path, arguments: Command, limit: float = 3600) -> dict[str, Any]:
    command = [profnav, "--report", "flat", "--format", "json", "--top", "1", *arguments]
    return json.loads(output_of(command, limit), parse_float=Decimal)


def true_answer(input: Input) -> Answer:
    fields = dict(line.split(" ", 1) for line in input.answer_path.read_text().splitlines())
    samples, name = fields["hottest"].split(" ", 1)
    weight = input.format.sample_weight
    return Answer(int(fields["total"]) * weight, name, int(samples) * weight)


def given_answer(profnav: Path, input: Input, limit: float = 3600) -> Answer:
    # Tidying would merge the addresses of a library that has no map, which the generator does not.
    options = ["--strict", "--raw"] if input.format.has_map else ["--strict"]
    report = flat_report(profnav, [*options, *input.files], limit)
    hottest = report["rows"][0] if report["rows"] else {"name": "", "self": 0}
    return Answer(report["total"], hottest["name"], hottest["self"])
