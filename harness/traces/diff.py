"""Compares two traces. Every command and test that compares goes through `diff_traces`."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from harness.movies import Input
from harness.movies.buttons import show_input
from harness.support.wording import count
from harness.traces.snapshots import apply_changes
from harness.traces.trace import (
    GLOBAL,
    Changes,
    Header,
    SlotId,
    Snapshot,
    Trace,
    TraceFrame,
    Values,
)

LEAD_UP_RUNS = 6
WHOLE_SLOT = ""  # stands for a field name where a slot is live on one side only


@dataclass(frozen=True)
class Difference:
    what: str
    """As a person reads it: `actors[3] (enemy_b).x`, `lives`, `length`."""
    expected: str
    got: str
    frame: int | None = None
    table: str | None = None
    slot: int | None = None
    field: str | None = None

    def __str__(self) -> str:
        where = "" if self.frame is None else f"frame {self.frame}, "
        return f"{where}{self.what}: expected {self.expected}, got {self.got}"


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

    @property
    def same(self) -> bool:
        return not self.differences

    @property
    def first_frame(self) -> int | None:
        return next((each.frame for each in self.differences if each.frame is not None), None)


def diff_traces(expected: Trace, got: Trace) -> Diff:
    """Walks both traces to their ends, in constant memory."""
    diff = Diff(notes=_origin_notes(expected.header, got.header))
    states = _States(expected.header, got.header)
    history = _InputHistory()
    # The first difference of each kind.
    values: list[Difference] = []
    lag: list[Difference] = []
    buttons: list[Difference] = []
    length: list[Difference] = []
    expected_length = got_length = 0

    for ours, theirs in zip_longest(expected.frames, got.frames):
        expected_length += ours is not None
        got_length += theirs is not None
        if ours is None or theirs is None:
            continue
        if not diff.frames_different:
            history.add(theirs)
        diff.has_values |= bool(ours.changes or (expected.header.tables and not ours.lag))
        if ours.input != theirs.input and not buttons:
            buttons = [Difference("buttons", _held(ours.input), _held(theirs.input), ours.number)]
        if ours.lag != theirs.lag:
            lag = lag or [Difference("lag", _lag(ours), _lag(theirs), ours.number)]
            diff.counts["lag"] += 1
        states.advance(ours.changes, theirs.changes)
        if states.differ:
            values = values or list(states.differences(ours.number))
            diff.counts.update(states.differing_fields())
        diff.frames_different += states.differ or ours.lag != theirs.lag

    diff.frames_compared = min(expected_length, got_length)
    if expected_length != got_length:
        lengths = count(expected_length, "frame"), count(got_length, "frame")
        length = [Difference("length", *lengths, diff.frames_compared)]
    by_frame = sorted(lag + values, key=lambda difference: difference.frame or 0)
    shape = list(_shape_differences(expected.header, got.header))
    diff.differences = shape + by_frame + length + buttons
    diff.lead_up = list(history.runs) if by_frame else []
    return diff


def diff_snapshots(
    expected_header: Header, expected: Snapshot, got_header: Header, got: Snapshot, frame: int
) -> list[Difference]:
    """Lists the values that differ in one frame."""
    states = _States(expected_header, got_header)
    states.advance({**expected}, {**got})
    return list(states.differences(frame))


class _InputHistory:
    def __init__(self) -> None:
        self.runs: deque[InputSpan] = deque(maxlen=LEAD_UP_RUNS)
        self._last: Input | None = None

    def add(self, frame: TraceFrame) -> None:
        if frame.input != self._last:
            self.runs.append(InputSpan(frame.number, frame.number, _held(frame.input)))
            self._last = frame.input
        self.runs[-1].last = frame.number


class _States:
    """Keeps both sides' current values, and which of them differ.

    Only what a frame touched is compared again. Fields that one trace lacks are left out, since
    they are reported once, from the headers.
    """

    def __init__(self, expected: Header, got: Header) -> None:
        self._tables = expected.tables
        self._expected: Snapshot = {GLOBAL: {}}
        self._got: Snapshot = {GLOBAL: {}}
        self._shared_fields = {GLOBAL.table: _shared(expected.variables, got.variables)}
        for name, table in expected.tables.items():
            if name in got.tables:
                self._shared_fields[name] = _shared(table.fields, got.tables[name].fields)
        self._differing: dict[SlotId, list[str]] = {}

    @property
    def differ(self) -> bool:
        return bool(self._differing)

    def advance(self, expected: Changes, got: Changes) -> None:
        apply_changes(expected, self._expected)
        apply_changes(got, self._got)
        if not self._differing and expected == got:
            return
        for owner in expected.keys() | got.keys():
            if fields := self._compare(owner):
                self._differing[owner] = fields
            else:
                self._differing.pop(owner, None)

    def differing_fields(self) -> Iterator[str]:
        for owner, fields in self._differing.items():
            for name in fields:
                yield ".".join(filter(None, (owner.table, name)))

    def differences(self, frame: int) -> Iterator[Difference]:
        # Slots before variables, since a score or a counter most often follows from an actor.
        for owner in sorted(self._differing, key=lambda owner: (owner == GLOBAL, owner)):
            for name in self._differing[owner]:
                yield Difference(
                    what=".".join(filter(None, (self._title(owner), name))),
                    expected=_value(self._expected.get(owner), name),
                    got=_value(self._got.get(owner), name),
                    frame=frame,
                    table=owner.table or None,
                    slot=owner.slot if owner.table else None,
                    field=name or None,
                )

    def _compare(self, owner: SlotId) -> list[str]:
        expected, got = self._expected.get(owner), self._got.get(owner)
        if expected == got or owner.table not in self._shared_fields:
            return []
        if expected is None or got is None:
            return [WHOLE_SLOT]
        shared = self._shared_fields[owner.table]
        return [name for name in shared if expected.get(name) != got.get(name)]

    def _title(self, owner: SlotId) -> str:
        if owner == GLOBAL:
            return ""
        values = self._expected.get(owner) or self._got.get(owner) or {}
        label = values.get(self._tables[owner.table].label or "")
        return f"{owner} ({label})" if label else str(owner)


def _value(values: Values | None, name: str) -> str:
    if values is None:
        return "an empty slot"
    return "a live slot" if name == WHOLE_SLOT else values.get(name, "no value")


def _held(row: Input) -> str:
    return show_input(row) or "nothing"


def _lag(frame: TraceFrame) -> str:
    return "a lag frame" if frame.lag else "a finished update"


def _shared(ours: tuple[str, ...], theirs: tuple[str, ...]) -> list[str]:
    also_theirs = set(theirs)
    return [name for name in ours if name in also_theirs]


def _shape_differences(expected: Header, got: Header) -> Iterator[Difference]:
    if expected.is_raw != got.is_raw:
        kinds = ["raw RAM" if header.is_raw else "named fields" for header in (expected, got)]
        yield Difference("layout", kinds[0], kinds[1])
        return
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
