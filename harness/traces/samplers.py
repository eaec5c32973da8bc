"""Turns RAM into a frame's changes.

This runs in every frame, so it is split in two: `take` only copies bytes, and `changes` decodes
only the columns whose bytes differ from the sample before.
"""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from harness.layouts import Column, Layout, Memory, Table
from harness.layouts.column import covering_spans
from harness.traces.trace import GLOBAL, RAM_NAMES, Changes, Header, Owner, TableShape, Values


class Sampler(Protocol):
    def header(self, origin: dict[str, str]) -> Header: ...

    def take(self, memory: Memory) -> None: ...

    def changes(self) -> Changes:
        """In the latest sample, since the last call. The first call gives every value."""


class RawSampler:
    def __init__(self) -> None:
        self._ram = b""
        self._last = np.full(len(RAM_NAMES), -1)  # equal to no byte

    def header(self, origin: dict[str, str]) -> Header:
        return Header(origin, RAM_NAMES)

    def take(self, memory: Memory) -> None:
        self._ram = bytes(memory[0 : len(RAM_NAMES)])

    def changes(self) -> Changes:
        ram = self._ram
        now = np.frombuffer(ram, np.uint8)
        changed = np.flatnonzero(now != self._last).tolist()
        self._last = now
        return {GLOBAL: {RAM_NAMES[at]: f"${ram[at]:02X}" for at in changed}} if changed else {}


class LayoutSampler:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._variables = {name: _Watched(column) for name, column in layout.variables.items()}
        self._tables = [_WatchedTable(table) for table in layout.tables.values()]
        self._columns = list(self._variables.values())
        for table in self._tables:
            self._columns += table.fields.values()
        # Asking the console for bytes costs by the call, so ask once for each kind of RAM.
        self._spans = covering_spans(watched.column for watched in self._columns)
        self._copy = bytearray(self._spans[-1].stop)

    def header(self, origin: dict[str, str]) -> Header:
        shapes = {
            name: TableShape(table.slots, tuple(table.fields), table.label)
            for name, table in self._layout.tables.items()
        }
        return Header(origin, tuple(self._variables), shapes)

    def take(self, memory: Memory) -> None:
        for span in self._spans:
            self._copy[span] = memory[span]

    def changes(self) -> Changes:
        for watched in self._columns:
            watched.update(self._copy)
        changes: Changes = {}
        if values := {name: v.show(0) for name, v in self._variables.items() if v.changed}:
            changes[GLOBAL] = values
        for table in self._tables:
            changes.update(table.changes())
        return changes


class _Watched:
    """A column with its latest values, and the slots that the latest sample changed."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.values: list[int] = []
        self.changed: Iterable[int] = ()
        self._raw = b""

    def update(self, memory: Memory) -> None:
        raw = self.column.raw(memory)
        if raw == self._raw:
            self.changed = ()
            return
        old, new = self.values, self.column.decode(raw)
        slots = range(len(new))
        self.changed = [slot for slot in slots if new[slot] != old[slot]] if old else slots
        self._raw, self.values = raw, new

    def show(self, slot: int) -> str:
        return self.column.meaning.show(self.values[slot])


class _WatchedTable:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.fields = {name: _Watched(column) for name, column in table.fields.items()}
        self._owners = [Owner(table.name, slot) for slot in range(table.slots)]
        self._live: set[int] = set()

    def changes(self) -> Changes:
        was_live, live = self._live, self._live_now()
        self._live = live
        changed: dict[int, Values] = {}
        for name, field in self.fields.items():
            for slot in field.changed:
                if slot in live:
                    changed.setdefault(slot, {})[name] = field.show(slot)
        # Leftovers in an empty slot are not traced, so a new occupant is given in full.
        for slot in live - was_live:
            changed[slot] = {name: field.show(slot) for name, field in self.fields.items()}
        slots = sorted(changed.keys() | (was_live - live))
        return {self._owners[slot]: changed.get(slot) for slot in slots}

    def _live_now(self) -> set[int]:
        if self._table.live is None:
            return self._live or set(range(self._table.slots))
        field = self.fields[self._table.live]
        if not field.changed:
            return self._live
        return {slot for slot, value in enumerate(field.values) if value != self._table.empty}
