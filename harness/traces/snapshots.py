"""Gives all of a game's values at one moment, in a trace's words: from RAM, or from a file."""

from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.game.layouts import Column, Layout, Memory, Table
from harness.support.errors import HarnessError
from harness.traces.cells import RAW_RAM
from harness.traces.reader import read_trace
from harness.traces.trace import GLOBAL, NO_VALUES, RAM_NAMES, Agreement, Changes, SlotId, Snapshot

STRETCH_FRAMES = 60
STRETCHES_KEPT = 200  # three minutes


def snapshot_of(memory: Memory, layout: Layout | None) -> Snapshot:
    def shown(column: Column) -> list[str]:
        return list(map(column.format.show, column.read(memory)))

    if layout is None:
        return {GLOBAL: dict(zip(RAM_NAMES, shown(RAW_RAM), strict=True))}
    scene = {GLOBAL: {name: shown(column)[0] for name, column in layout.variables.items()}}
    for table in layout.tables.values():
        columns = {name: shown(column) for name, column in table.fields.items()}
        for slot in table.live_slots(memory):
            scene[SlotId(table.name, slot)] = {name: texts[slot] for name, texts in columns.items()}
    return scene


class SnapshotState(NamedTuple):
    """Lets an expression read a snapshot. A golden's may lack a field, or hold any text in it."""

    snapshot: Snapshot

    def value(self, table: Table | None, column: Column, slot: int) -> int:
        values = self.snapshot.get(SlotId(table.name, slot) if table else GLOBAL, {})
        try:
            return column.format.from_text(values[column.name.rpartition(".")[2]])
        except (KeyError, ValueError):
            raise HarnessError("has no such value", place=column.name) from None

    def live_slots(self, table: Table) -> list[int]:
        return sorted(each.slot for each in self.snapshot if each.table == table.name)


def apply_changes(changes: Changes, scene: Snapshot) -> None:
    for owner, values in changes.items():
        if values is None:
            scene.pop(owner, None)
        else:
            scene.setdefault(owner, {}).update(values)


class _Stretch(NamedTuple):
    first: int
    before: Snapshot
    changes: list[Changes]


class TraceSnapshots:
    """Gives any frame of a trace file. For one that is not recent, it reads the file again."""

    def __init__(self, path: Path, agreed: Agreement | None = None) -> None:
        self.path, self._agreed = path, agreed
        self._start()

    def in_frame(self, frame: int, update_frames: Sequence[int] | None) -> Snapshot | None:
        """Gives the values after a frame of a run whose updates end in these frames, if known."""
        if not self.header.by_update:
            return self.at(frame)
        ends = self._own_update_frames if update_frames is None else update_frames
        updates = bisect_right(ends, frame)
        return self.at(updates - 1) if updates and frame <= ends[-1] + STRETCH_FRAMES else None

    @cached_property
    def _own_update_frames(self) -> Sequence[int]:
        return array("q", (each.frame for each in read_trace(self.path, NO_VALUES).frames))

    def at(self, frame: int) -> Snapshot | None:
        """Goes by the trace's own numbers, and gives None past its end."""
        if self._agreed and frame < self._agreed.frames:
            self._agreed = None
            self._start()
        if self._stretches and frame < self._stretches[0].first:
            self._start()
        while self._frames_read <= frame:
            if not self._read_frame():
                return None
        stretch = self._stretches[(frame - self._stretches[0].first) // STRETCH_FRAMES]
        scene = _copy(stretch.before)
        for changes in stretch.changes[: frame - stretch.first + 1]:
            apply_changes(changes, scene)
        return scene

    def _start(self) -> None:
        trace = read_trace(self.path, self._agreed)
        self.header, self._frames = trace.header, trace.frames
        self._frames_read = 0
        self._latest: Snapshot = {GLOBAL: {}}
        self._stretches: deque[_Stretch] = deque(maxlen=STRETCHES_KEPT)

    def _read_frame(self) -> bool:
        frame = next(self._frames, None)
        if frame is None:
            return False
        if frame.number % STRETCH_FRAMES == 0:
            self._stretches.append(_Stretch(frame.number, _copy(self._latest), []))
        self._stretches[-1].changes.append(frame.changes)
        apply_changes(frame.changes, self._latest)
        self._frames_read += 1
        return True


def _copy(scene: Snapshot) -> Snapshot:
    return {owner: dict(values) for owner, values in scene.items()}
