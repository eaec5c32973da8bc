"""Holds a trace in memory. Values are the text that the file holds, and are compared as such."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from emu.hardware import INTERNAL_RAM
from harness.movies import Input

FORMAT = 1
SIGNATURE = "nes-harness trace"
TRACE_SUFFIX = ".trace"

ORIGIN_KEYS = ("rom", "movie", "power-on", "sample-at")
RAM_NAMES = tuple(f"${address:04X}" for address in INTERNAL_RAM)


class SlotId(NamedTuple):
    """Says what a value belongs to: one slot of a table, or `GLOBAL`."""

    table: str
    slot: int

    def __str__(self) -> str:
        return f"{self.table}[{self.slot}]" if self.table else ""


GLOBAL = SlotId("", 0)

Values = dict[str, str]
Changes = dict[SlotId, Values | None]
"""New values by field name. None says that the slot has become empty."""
Snapshot = dict[SlotId, Values]
"""The variables, under `GLOBAL`, and each slot that is in use."""


class Agreement(NamedTuple):
    """Says that a trace file's first frames are known already, and what values they lead to."""

    frames: int
    values: Snapshot


class TraceFrame(NamedTuple):
    number: int
    input: Input
    lag: bool
    """The game did not reach the sample label in this frame, so nothing was read."""
    changes: Changes


@dataclass(frozen=True)
class TableShape:
    slots: int
    fields: tuple[str, ...]
    label: str | None = None


@dataclass(frozen=True)
class Header:
    origin: dict[str, str]
    """Where the trace came from, by `ORIGIN_KEYS`. This is never a difference."""
    variables: tuple[str, ...] = ()
    tables: dict[str, TableShape] = field(default_factory=dict)

    @property
    def is_raw(self) -> bool:
        """Says whether each byte of RAM is a variable, named by its address."""
        return self.variables == RAM_NAMES


@dataclass(frozen=True)
class Trace:
    header: Header
    frames: Iterator[TraceFrame]
    """Can be walked once."""
