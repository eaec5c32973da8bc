"""Sums up how two traces part, for whoever must decide whether the change was meant."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from harness.support.wording import count
from harness.traces.trace import GLOBAL, Changes, Header, SlotId, Snapshot

MOST_EVENTS = 16  # a value that changes more often than this, or than
EVENT_SPACING = 30  # once in so many frames, has a drift and no events
MOST_LISTED = 6
EMPTY, LIVE = "empty", "live"

Cell = tuple[SlotId, str]  # with no field, it is what the slot holds


class Ending(NamedTuple):
    what: str
    before: str
    after: str


class Event(NamedTuple):
    """Is one change of a value that changes rarely, with its frame in each run that has it."""

    what: str
    value: str
    before: int | None
    after: int | None

    def __str__(self) -> str:
        change = f"{self.what}={self.value}"
        if self.before is None:
            return f"came: {change}, in frame {self.after}"
        if self.after is None:
            return f"went: {change}, which was in frame {self.before}"
        return f"moved: {change}, from frame {self.before} to {self.after}"


class Drift(NamedTuple):
    what: str
    by: float
    frame: int


@dataclass
class Review:
    endings: list[Ending] = field(default_factory=list)
    """Those that differ."""
    same_endings: int = 0
    """Of variables."""
    events: list[Event] = field(default_factory=list)
    drifts: list[Drift] = field(default_factory=list)
    """The largest of each field, the largest first."""

    def describe(self, most: int = MOST_LISTED) -> list[str]:
        lines = [f"ends: {each.what} {each.before} -> {each.after}" for each in self.endings]
        lines = _shortened(lines, "other ending", most)
        if self.same_endings:
            verb = "ends" if self.same_endings == 1 else "end"
            lines.append(f"{count(self.same_endings, 'variable')} {verb} the same")
        lines += _shortened(list(map(str, self.events)), "other event", most)
        drifts = [f"drifts: {d.what} by {d.by:+g} at most, in frame {d.frame}" for d in self.drifts]
        return lines + _shortened(drifts, "other drift", most)


def _shortened(lines: list[str], noun: str, most: int) -> list[str]:
    hidden = len(lines) - most
    return [*lines[:most], f"and {count(hidden, noun)}"] if hidden > 1 else lines


class _Change(NamedTuple):
    value: str
    number: int
    frame: int


class Reviewer:
    """Watches both sides from the first frame in which they differ, in bounded memory."""

    def __init__(self, expected: Header, got: Header) -> None:
        shared = set(got.variables)
        self._variables = dict.fromkeys(name for name in expected.variables if name in shared)
        self._labels = {name: table.label for name, table in expected.tables.items()}
        self._histories: tuple[dict[Cell, list[_Change]], ...] = ({}, {})
        self._frequent: set[Cell] = set()
        self._drifts: dict[Cell, Drift] = {}
        self._frames = [0, 0]

    def add(self, side: int, changes: Changes, number: int, frame: int) -> None:
        """Takes one frame of one side: 0 for the expected, and 1 for the obtained."""
        self._frames[side] += 1
        for owner, values in changes.items():
            if owner == GLOBAL:
                for name, value in (values or {}).items():
                    if (owner, name) not in self._frequent:
                        self._note(side, (owner, name), _Change(value, number, frame))
            elif values is None:
                self._note(side, (owner, ""), _Change(EMPTY, number, frame))
            elif label := values.get(self._labels.get(owner.table) or ""):
                self._note(side, (owner, ""), _Change(label, number, frame))

    def add_drift(self, owner: SlotId, name: str, expected: str, got: str, frame: int) -> None:
        with suppress(ValueError):
            by, cell = _number(got) - _number(expected), (owner, name)
            if cell not in self._drifts or abs(by) > abs(self._drifts[cell].by):
                self._drifts[cell] = Drift(_title(cell), by, frame)

    def review(self, expected: Snapshot, got: Snapshot) -> Review:
        endings = list(self._endings(expected, got))
        cells = dict.fromkeys(cell for history in self._histories for cell in history)
        rare = [cell for cell in cells if self._is_rare(cell)]
        events = [event for cell in rare for event in self._events(cell)]
        # What came or went matters more than what moved, and a variable more than a slot.
        events.sort(key=lambda e: ("[" in e.what, None not in e[2:], e.after or e.before or 0))
        largest: dict[tuple[str, str], Drift] = {}
        for (owner, name), drift in sorted(self._drifts.items(), key=lambda pair: -abs(pair[1].by)):
            if (owner, name) not in rare:
                largest.setdefault((owner.table, name), drift)
        same = sum(expected[GLOBAL].get(name) == got[GLOBAL].get(name) for name in self._variables)
        return Review(endings, same, events, list(largest.values()))

    def _note(self, side: int, cell: Cell, change: _Change) -> None:
        history = self._histories[side].setdefault(cell, [])
        if len(history) == MOST_EVENTS:
            self._frequent.add(cell)
        else:
            history.append(change)

    def _is_rare(self, cell: Cell) -> bool:
        most = max(max(self._frames) // EVENT_SPACING, 1)
        counts = [len(history.get(cell, ())) for history in self._histories]
        is_shared = cell[0] != GLOBAL or cell[1] in self._variables
        return is_shared and cell not in self._frequent and max(counts) <= most

    def _events(self, cell: Cell) -> Iterator[Event]:
        before, after = (history.get(cell, []) for history in self._histories)
        matcher = SequenceMatcher(None, [c.value for c in before], [c.value for c in after])
        for tag, i, i_end, j, j_end in matcher.get_opcodes():
            if tag == "equal":
                for was, now in zip(before[i:i_end], after[j:j_end], strict=True):
                    if was.number != now.number:
                        yield Event(_title(cell), was.value, was.frame, now.frame)
            else:
                yield from (Event(_title(cell), c.value, c.frame, None) for c in before[i:i_end])
                yield from (Event(_title(cell), c.value, None, c.frame) for c in after[j:j_end])

    def _endings(self, expected: Snapshot, got: Snapshot) -> Iterator[Ending]:
        # The rare values first: they are the ones that say how far the game got.
        names = sorted(self._variables, key=lambda name: (GLOBAL, name) in self._frequent)
        for owner in sorted(expected.keys() | got.keys()):
            before, after = expected.get(owner), got.get(owner)
            if before is None or after is None:
                yield Ending(
                    str(owner), *(EMPTY if each is None else LIVE for each in (before, after))
                )
                continue
            for name in names if owner == GLOBAL else before:
                if name in before and name in after and before[name] != after[name]:
                    yield Ending(_title((owner, name)), before[name], after[name])


def _title(cell: Cell) -> str:
    return ".".join(filter(None, map(str, cell)))


def _number(text: str) -> float:
    number = int(text[1:], 16) if text.startswith("$") else float(text)
    if not abs(number) < 1 << 64:  # as for an enum's member named `nan`
        raise ValueError
    return number
