"""Compares two traces. Every command and test that compares goes through `diff_traces`."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from harness.movies import Input
from harness.movies.buttons import show_input
from harness.run.steps import LONGEST_LAG
from harness.support.wording import count
from harness.traces.differences import Difference, States, shared_names
from harness.traces.media import MOST_SLACK, MediaComparer, Mismatch
from harness.traces.review import Review, Reviewer
from harness.traces.shifts import Shifts
from harness.traces.trace import (
    GLOBAL,
    PICTURE,
    Header,
    Trace,
    TraceFrame,
)

LEAD_UP_RUNS = 6


@dataclass
class InputSpan:
    """Holds the same input, from frame `first` to frame `last`."""

    first: int
    last: int
    buttons: str

    @property
    def span(self) -> str:
        return (
            f"frames {self.first}-{self.last}" if self.last > self.first else f"frame {self.last}"
        )


@dataclass
class Diff:
    differences: list[Difference] = field(default_factory=list)
    """The most telling first. Of the values, only the earliest that differ."""
    lead_up: list[InputSpan] = field(default_factory=list)
    """The last few inputs up to the first frame that differs."""
    frames_compared: int = 0
    frames_different: int = 0
    has_values: bool = False
    """Whether any frame compared had a value in it, or a table that could have."""
    counts: Counter[str] = field(default_factory=Counter)
    """For each field, such as `actors.x`, how many values differ over all slots and frames."""
    notes: list[str] = field(default_factory=list)
    """How the traces' origins differ, which may explain a difference but never is one."""
    unit: str = "frame"
    """What the counts are of: in tolerant traces, updates."""
    shifts: Shifts = field(default_factory=Shifts, compare=False)
    """Up to the first difference."""
    review: Review | None = None
    pins: tuple[str, ...] = ()

    @property
    def same(self) -> bool:
        return not self.differences

    @property
    def first_frame(self) -> int | None:
        return next((each.frame for each in self.differences if each.frame is not None), None)


def diff_traces(expected: Trace, got: Trace, *, whole: bool = True) -> Diff:
    """Walks both traces in constant memory: to their ends, or unless `whole` until values part."""
    if expected.header.by_update != got.header.by_update:
        kinds = ["tolerant" if trace.header.by_update else "exact" for trace in (expected, got)]
        return Diff([Difference("timing", kinds[0], kinds[1])])
    walk = _Walk(expected.header, got.header)
    for ours, theirs in zip_longest(expected.frames, got.frames):
        if ours and theirs:
            walk.compare(ours, theirs)
        else:
            walk.add_surplus(ours, theirs)
        if not whole and "values" in walk.firsts:
            break
    return walk.finish()


class _Walk:
    def __init__(self, expected: Header, got: Header) -> None:
        self._headers = expected, got
        self._diff = Diff(notes=_origin_notes(expected, got), unit=expected.unit, pins=got.pins)
        self._states, self._history = States(expected, got), _InputHistory()
        self._reviewer: Reviewer | None = None
        shared = shared_names(expected.media, got.media)
        self._media = MediaComparer(shared) if shared else None
        # The APU's own clock is not the PPU's, so in another build a note can end a frame apart.
        self._least_slack = expected.by_update and _differ("rom", expected, got)
        self._has_same_loops = not _differ("sample-at", expected, got)
        self._lengths, self._next_frame = [0, 0], 0
        self.firsts: dict[str, list[Difference]] = {}
        """The first difference of each kind."""

    def compare(self, ours: TraceFrame, theirs: TraceFrame) -> None:
        diff, states = self._diff, self._states
        diff.frames_compared += 1
        self._next_frame = theirs.frame + 1
        if not diff.frames_different:
            self._history.add(theirs)
        if theirs.timing and "values" not in self.firsts:
            diff.shifts.add(ours, theirs)
        diff.has_values |= bool(ours.changes or (self._headers[0].tables and not ours.lag))
        if ours.input != theirs.input and all(
            not t or t.has_read for t in (ours.timing, theirs.timing)
        ):
            self._note("buttons", _held(ours.input), _held(theirs.input), theirs)
        differs = ours.lag != theirs.lag
        if differs:
            self._note("lag", _lag(ours), _lag(theirs), theirs)
            diff.counts["lag"] += 1
        if (
            ours.timing
            and theirs.timing
            and self._has_same_loops
            and ours.timing.loop != theirs.timing.loop
        ):
            self._note("loop", ours.timing.loop, theirs.timing.loop, theirs)
            diff.counts["loop"] += 1
            differs = True
        states.advance(ours.changes, theirs.changes)
        if states.differ:
            if "values" not in self.firsts:
                found = states.differences(theirs.frame)
                self.firsts["values"] = [replace(each, update=_update(theirs)) for each in found]
            diff.counts.update(states.differing_fields())
            reviewer = self._review(ours, theirs)
            for owner, name, expected, got in states.differing_values(ours.changes, theirs.changes):
                reviewer.add_drift(owner, name, expected, got, theirs.frame)
        elif self._reviewer:
            self._review(ours, theirs)
        if self._media:
            values = states.expected[GLOBAL], states.got[GLOBAL]
            differs |= self._note_media(
                self._media.compare(*values, theirs.number, theirs.frame, self._slack)
            )
        diff.frames_different += differs or states.differ

    def add_surplus(self, ours: TraceFrame | None, theirs: TraceFrame | None) -> None:
        """Takes a frame that only the longer trace has."""
        self._lengths[ours is None] += 1
        self._states.apply(ours.changes if ours else {}, theirs.changes if theirs else {})
        self._review(ours, theirs)

    def finish(self) -> Diff:
        diff, firsts = self._diff, self.firsts
        if self._media:
            self._note_media(self._media.finish(is_later=diff.shifts.total >= 0))
        buttons, length = firsts.pop("buttons", []), []
        if any(self._lengths):
            was, now = (count(diff.frames_compared + more, diff.unit) for more in self._lengths)
            length = [Difference("length", was, now, self._next_frame)]
        by_frame = sorted(chain.from_iterable(firsts.values()), key=lambda each: each.frame or 0)
        diff.differences = [*_shape_differences(*self._headers), *by_frame, *length, *buttons]
        diff.lead_up = [
            each
            for each in self._history.runs
            if by_frame and each.first <= (by_frame[0].frame or 0)
        ]
        if self._reviewer:
            diff.review = self._reviewer.review(self._states.expected, self._states.got)
        if self._media and diff.shifts.spread and self._headers[0].media[-1] != PICTURE:
            diff.notes.append(f"sound was compared give or take {count(self._slack, 'update')}")
        return diff

    @property
    def _slack(self) -> int:
        return min(max(self._diff.shifts.spread, self._least_slack), MOST_SLACK)

    def _note(self, what: str, expected: str, got: str, frame: TraceFrame) -> None:
        if what not in self.firsts:
            self.firsts[what] = [
                Difference(what, expected, got, frame.frame, update=_update(frame))
            ]

    def _review(self, *sides: TraceFrame | None) -> Reviewer:
        self._reviewer = self._reviewer or Reviewer(*self._headers)
        for side, frame in enumerate(sides):
            if frame:
                self._reviewer.add(side, frame.changes, frame.number, frame.frame)
        return self._reviewer

    def _note_media(self, mismatches: Iterable[Mismatch]) -> bool:
        found = list(mismatches)
        for name, expected, got, number, at in found:
            what = "picture" if name == PICTURE else f"sound of {name[1:]}"
            update = number if self._headers[0].by_update else None
            self.firsts.setdefault(
                what, [Difference(what, expected, got, at, field=name, update=update)]
            )
            self._diff.counts[what] += 1
        return bool(found)


def _update(frame: TraceFrame) -> int | None:
    return frame.number if frame.timing else None


def _differ(key: str, expected: Header, got: Header) -> bool:
    return expected.origin.get(key) != got.origin.get(key)


class _InputHistory:
    def __init__(self) -> None:
        self.runs: deque[InputSpan] = deque(maxlen=LEAD_UP_RUNS)
        self._last: Input | None = None

    def add(self, frame: TraceFrame) -> None:
        if frame.input != self._last or frame.frame - self.runs[-1].last > LONGEST_LAG:
            self.runs.append(InputSpan(frame.frame, frame.frame, _held(frame.input)))
            self._last = frame.input
        self.runs[-1].last = frame.frame


def _held(row: Input) -> str:
    return show_input(row) or "nothing"


def _lag(frame: TraceFrame) -> str:
    return "a lag frame" if frame.lag else "a finished update"


def _shape_differences(expected: Header, got: Header) -> Iterator[Difference]:
    if expected.is_raw != got.is_raw:
        kinds = ["raw RAM" if header.is_raw else "named fields" for header in (expected, got)]
        yield Difference("layout", kinds[0], kinds[1])
        return
    if expected.media != got.media:
        yield Difference(
            "[goldens]", _media_words(expected), f"{_media_words(got)}; --update for that"
        )
    if expected.by_update and len(expected.loops) != len(got.loops):
        was, now = (" ".join(each.loops) or "none" for each in (expected, got))
        yield Difference("sample_at", was, now)
    ours, theirs = _field_names(expected), _field_names(got)
    for name in ours | theirs:
        if name not in theirs:
            yield Difference(name, "this field", "no such field")
        elif name not in ours:
            yield Difference(name, "no such field", "this field")
    for name, table in expected.tables.items():
        slots = got.tables.get(name, table).slots
        if slots != table.slots:
            yield Difference(name, count(table.slots, "slot"), count(slots, "slot"))


def _media_words(header: Header) -> str:
    kinds = dict.fromkeys("picture" if name == PICTURE else "sound" for name in header.media)
    return " and ".join(kinds) or "no picture or sound"


def _field_names(header: Header) -> dict[str, None]:
    """Gives them as an ordered set."""
    columns = [f"{name}.{part}" for name, table in header.tables.items() for part in table.fields]
    return dict.fromkeys([*header.variables, *columns])


def _origin_notes(expected: Header, got: Header) -> list[str]:
    notes = []
    if expected.origin.get("rom") != got.origin.get("rom"):
        notes.append("the ROM is not the same build")
    for key in ("power-on", "sample-at"):
        was, now = (header.origin.get(key, "not set") for header in (expected, got))
        if was != now:
            notes.append(f"{key} was {was}, and is now {now}")
    return notes
