"""Keeps count of how much later or earlier the updates of one run come than those of another."""

import re
from typing import NamedTuple

from harness.support.wording import count
from harness.traces.trace import GLOBAL, TraceFrame, Values

MOST_KEPT = 3
PLACE_NAME = re.compile(
    r"room|level|stage|area|world|scene|screen|map|^(game_?)?(mode|state)$", re.IGNORECASE
)


class Shift(NamedTuple):
    update: int
    frame: int
    by: int
    """Frames later, beyond the shifts before it."""
    since: int
    """The frame of the update before."""
    about: str = ""

    def __str__(self) -> str:
        about = f" ({self.about})" if self.about else ""
        return f"update {self.update}{about} now comes {later(self.by)}, in frame {self.frame}"


def later(frames: int) -> str:
    return f"{count(abs(frames), 'frame')} {'later' if frames > 0 else 'earlier'}"


def place_words(changed: Values, entered: str) -> str:
    """Names an update by where it took the game: by the variables it changed, or its new loop."""
    places = [f"{name}={value}" for name, value in changed.items() if PLACE_NAME.search(name)]
    return " ".join(places[:2]) or (entered and f"the first in {entered}")


class Shifts:
    def __init__(self) -> None:
        self.largest: list[Shift] = []
        self.latest: list[Shift] = []
        self.number = self.total = 0
        self._least = self._most = self._since = 0
        self._loop = ""

    @property
    def spread(self) -> int:
        """Gives the most by which any two updates have moved apart."""
        return self._most - self._least

    def add(self, expected: TraceFrame, got: TraceFrame) -> None:
        assert got.timing
        frame, loop = got.timing.frame, got.timing.loop
        if by := frame - expected.frame - self.total:
            changed = got.timing.hints or got.changes.get(GLOBAL) or {}
            about = place_words(changed if got.number else {}, loop if loop != self._loop else "")
            self.note(Shift(got.number, frame, by, self._since, about))
        self._since, self._loop = frame, loop

    def note(self, shift: Shift) -> None:
        self.number, self.total = self.number + 1, self.total + shift.by
        self._least, self._most = min(self._least, self.total), max(self._most, self.total)
        self.latest = [*self.latest, shift][-MOST_KEPT:]
        self.largest = sorted([*self.largest, shift], key=lambda each: -abs(each.by))[:MOST_KEPT]

    def describe(self) -> list[str]:
        lines = [str(shift) for shift in sorted(self.largest)]
        if hidden := self.number - len(lines):
            in_all = f"in all, {later(self.total)}" if self.total else "they cancel out"
            lines.append(f"and {count(hidden, 'other shift')}; {in_all}")
        return lines
