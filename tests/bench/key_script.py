"""The keys that are measured: a walk through every view, which leaves no filter behind it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Iterator

# As xterm sends them.
SEQUENCES = {
    "Up": "\033OA", "Down": "\033OB", "Right": "\033OC", "Left": "\033OD", "PgUp": "\033[5~",
    "PgDn": "\033[6~", "Home": "\033OH", "End": "\033OF", "Enter": "\r", "Esc": "\033",
    "Backspace": "\177", "Space": " ",
}
SEARCH = "mesh.*upd"


class Kind(Enum):
    MOVE = "Cursor move"
    PREVIEW = "Cursor move with the preview"
    PAGE = "Page"
    CHANGE = "Filter, toggle or view change"
    SEARCH = "Typed search character"
    SETUP = "not measured"


@dataclass(frozen=True)
class Step:
    view: str
    kind: Kind
    key: str
    name: str

    @property
    def data(self) -> bytes:
        return SEQUENCES.get(self.key, self.key).encode()


@dataclass(frozen=True)
class Scene:
    view: str
    entry: str  # the keys that lead here from the scene before
    moves: str
    toggles: str = ""  # pressed in turn
    filters: str = ""  # each is pressed and undone
    has_pages: bool = True
    has_search: bool = True


LIST_MOVES = "Down " * 24 + "Up " * 24
GRID_MOVES = "Down " * 8 + "Right " * 4 + "Left " * 4 + "Up " * 8

SCENES = [
    Scene("Flat", "", LIST_MOVES, "Enter Backspace", "f x H b B r v m s"),
    Scene("Category", "2", LIST_MOVES, "Right Left", "f x b"),
    Scene("Threads", "3 E", LIST_MOVES, "", "b s"),
    Scene("Tree", "4", LIST_MOVES, "C e C E C e", "f x H r v"),
    Scene("Inverted tree", "i", LIST_MOVES, "e C E C", "f x H r"),
    Scene("Calls", "i 1 Home 5", LIST_MOVES, "e C", "f x r"),
    Scene("Flame", "6", GRID_MOVES, "Down Down Enter Backspace i i", "f x H r v", has_pages=False),
    Scene("Time", "7", GRID_MOVES, "", "b m", has_search=False),
    Scene("Time lanes", "i", GRID_MOVES, "z z Z Z", "b", has_search=False),
]


def pressed(view: str, kind: Kind, keys: str) -> Iterator[Step]:
    for key in keys.split():
        only_aims = kind is Kind.CHANGE and key in ("Down", "Home")
        yield Step(view, Kind.SETUP if only_aims else kind, key, key)


def undone(view: str, key: str, name: str) -> Iterator[Step]:
    yield Step(view, Kind.CHANGE, key, name)
    yield Step(view, Kind.CHANGE, "u", f"u after {name}")


def searched(view: str) -> Iterator[Step]:
    yield Step(view, Kind.SETUP, "/", "/")
    for end, character in enumerate(SEARCH, 1):
        yield Step(view, Kind.SEARCH, character, f"/{SEARCH[:end]}")
    yield Step(view, Kind.SETUP, "Enter", "Enter")
    yield Step(view, Kind.CHANGE, "Esc", "Esc after a search")


def steps_of(scene: Scene, seconds: float) -> Iterator[Step]:
    view = scene.view
    yield from pressed(view, Kind.CHANGE, scene.entry)
    yield from pressed(view, Kind.MOVE, scene.moves)
    if scene.has_pages:
        yield from pressed(view, Kind.PAGE, "PgDn PgDn PgDn PgUp End Home")
    yield from pressed(view, Kind.CHANGE, scene.toggles)
    for key in scene.filters.split():
        yield from pressed(view, Kind.SETUP, "Home Down Down" if scene.has_search else "")
        yield from undone(view, key, key)
    yield Step(view, Kind.CHANGE, "t", "t")
    yield from undone(view, "Enter", "t Enter")
    command = f":range {seconds / 4:g}:{seconds * 3 / 4:g}"
    yield Step(view, Kind.SETUP, command, command)
    yield from undone(view, "Enter", command)
    if scene.has_search:
        yield from searched(view)


def script(seconds: float) -> list[Step]:
    """For a capture that lasts so long."""
    return [step for scene in SCENES for step in steps_of(scene, seconds)]


def preview_script() -> list[Step]:
    """For a window that is wide enough."""
    scenes = [("Flat", "1"), ("Category", "2"), ("Threads", "3 E"), ("Tree", "4")]
    return [step for view, key in scenes for step in
            (*pressed(view, Kind.SETUP, key), *pressed(view, Kind.PREVIEW, LIST_MOVES))]
