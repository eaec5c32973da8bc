"""Finds which values differ between two sides, as each side's values change."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.traces.snapshots import apply_changes
from harness.traces.trace import GLOBAL, Changes, Header, SlotId, Snapshot, Values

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
    update: int | None = None
    """In tolerant traces. The frame is then that of the obtained one."""

    @property
    def is_of_ram(self) -> bool:
        return bool(self.table or self.field) and not (self.field or "").startswith("@")

    def __str__(self) -> str:
        where = "" if self.frame is None else f"frame {self.frame}, "
        return f"{where}{self.what}: expected {self.expected}, got {self.got}"


def diff_snapshots(
    expected_header: Header, expected: Snapshot, got_header: Header, got: Snapshot, frame: int
) -> list[Difference]:
    """Lists the values that differ in one frame."""
    states = States(expected_header, got_header)
    states.advance({**expected}, {**got})
    return list(states.differences(frame))


class States:
    """Keeps both sides' current values, and which of them differ.

    Only what a frame touched is compared again. Fields that one trace lacks are left out, since
    they are reported once, from the headers.
    """

    def __init__(self, expected: Header, got: Header) -> None:
        self._tables = expected.tables
        self.expected: Snapshot = {GLOBAL: {}}
        self.got: Snapshot = {GLOBAL: {}}
        self._shared_fields = {GLOBAL.table: shared_names(expected.variables, got.variables)}
        for name, table in expected.tables.items():
            if name in got.tables:
                self._shared_fields[name] = shared_names(table.fields, got.tables[name].fields)
        self._differing: dict[SlotId, list[str]] = {}

    @property
    def differ(self) -> bool:
        return bool(self._differing)

    def apply(self, expected: Changes, got: Changes) -> None:
        apply_changes(expected, self.expected)
        apply_changes(got, self.got)

    def advance(self, expected: Changes, got: Changes) -> None:
        self.apply(expected, got)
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

    def differing_values(self, *changes: Changes) -> Iterator[tuple[SlotId, str, str, str]]:
        """Gives those that differ now and that either side has just changed."""
        for owner, fields in self._differing.items():
            ours, theirs = (each.get(owner) or () for each in changes)
            for name in fields if ours or theirs else ():
                if name in ours or name in theirs:
                    values = (side[owner].get(name, "") for side in (self.expected, self.got))
                    yield owner, name, next(values), next(values)

    def differences(self, frame: int) -> Iterator[Difference]:
        # Slots before variables, since a score or a counter most often follows from an actor.
        for owner in sorted(self._differing, key=lambda owner: (owner == GLOBAL, owner)):
            for name in self._differing[owner]:
                yield Difference(
                    what=".".join(filter(None, (self._title(owner), name))),
                    expected=_value(self.expected.get(owner), name),
                    got=_value(self.got.get(owner), name),
                    frame=frame,
                    table=owner.table or None,
                    slot=owner.slot if owner.table else None,
                    field=name or None,
                )

    def _compare(self, owner: SlotId) -> list[str]:
        expected, got = self.expected.get(owner), self.got.get(owner)
        if expected == got or owner.table not in self._shared_fields:
            return []
        if expected is None or got is None:
            return [WHOLE_SLOT]
        shared = self._shared_fields[owner.table]
        return [name for name in shared if expected.get(name) != got.get(name)]

    def _title(self, owner: SlotId) -> str:
        if owner == GLOBAL:
            return ""
        values = self.expected.get(owner) or self.got.get(owner) or {}
        label = values.get(self._tables[owner.table].label or "")
        return f"{owner} ({label})" if label else str(owner)


def _value(values: Values | None, name: str) -> str:
    if values is None:
        return "an empty slot"
    return "a live slot" if name == WHOLE_SLOT else values.get(name, "no value")


def shared_names(ours: tuple[str, ...], theirs: tuple[str, ...]) -> list[str]:
    also_theirs = set(theirs)
    return [name for name in ours if name in also_theirs]
