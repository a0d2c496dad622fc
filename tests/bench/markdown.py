"""Tables, figures beside their targets, and the places for them in a document."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

WRONG = "**wrong answer**"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Rows that are short are filled with empty cells."""
    lines = [[cell.replace("|", r"\|") for cell in row] + [""] * (len(header) - len(row))
             for row in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def figure(value: float) -> str:
    """Three significant digits, or a whole number."""
    if isinstance(value, int) or value >= 99.95:
        return f"{value:,.0f}"
    return f"{value:.{1 if value >= 9.995 else 2 if value >= 0.9995 else 3}f}"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def at_most(value: float, target: float) -> str:
    return f"{figure(value)} (≤ {target:,}: {verdict(value <= target)})"


def at_least(value: float, target: float) -> str:
    return f"{figure(value)} (≥ {target:,}: {verdict(value >= target)})"


def megabytes(size: int) -> str:
    return figure(size / 1e6)


def replace_block(document: Path, name: str, text: str) -> None:
    """Rewrites what stands between `<!-- bench NAME -->` and `<!-- end -->`."""
    opening, closing = f"<!-- bench {name} -->", "<!-- end -->"
    new, count = re.subn(f"{re.escape(opening)}.*?{closing}",
                         lambda _: f"{opening}\n\n{text}\n\n{closing}",
                         document.read_text(encoding="utf-8"), flags=re.DOTALL)
    if count != 1:
        raise ValueError(f"{document} must hold {opening} once")
    document.write_text(new, encoding="utf-8")
