"""Holds a trace in memory. Values are the text that the file holds, and are compared as such."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from emu.hardware import INTERNAL_RAM
from harness.movies import Input

FORMAT = 2
PLAIN_FORMAT = 1  # is written wherever it will do: with exact timing, and no picture or sound
SIGNATURE = "nes-harness trace"
TRACE_SUFFIX = ".trace"

ORIGIN_KEYS = ("rom", "movie", "power-on", "sample-at", "input")
PICTURE = "@picture"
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


NO_VALUES = Agreement(1 << 62, {})
"""Has a reader give only the lines that stand before the values."""


class Timing(NamedTuple):
    """Says when and where an update of a tolerant trace ended."""

    frame: int
    loop: str
    has_read: bool
    hints: Values | None = None
    """The variables that a slow update changed, where its values were not otherwise parsed."""


class TraceFrame(NamedTuple):
    """Is one frame; or in a tolerant trace, one update."""

    number: int
    input: Input
    lag: bool
    """The game did not reach the sample label in this frame, so nothing was read."""
    changes: Changes
    timing: Timing | None = None

    @property
    def frame(self) -> int:
        return self.timing.frame if self.timing else self.number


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
    by_update: bool = False
    pins: tuple[str, ...] = ()
    media: tuple[str, ...] = ()
    """The names under which the picture and the channels stand among the variables' values."""

    @property
    def loops(self) -> list[str]:
        return self.origin.get("sample-at", "").split()

    @property
    def unit(self) -> str:
        return "update" if self.by_update else "frame"

    @property
    def is_raw(self) -> bool:
        """Says whether each byte of RAM is a variable, named by its address."""
        return self.variables == RAM_NAMES


@dataclass(frozen=True)
class Trace:
    header: Header
    frames: Iterator[TraceFrame]
    """Can be walked once."""
