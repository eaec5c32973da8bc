"""A layout with its names resolved to the addresses of one build."""

from dataclasses import dataclass, field
from pathlib import Path

from emu import Cartridge
from harness.game.layouts.column import Column, Memory, check_board_has
from harness.game.symbols import Symbol


@dataclass(frozen=True)
class Table:
    """One column for each field, one slot for each actor."""

    name: str
    slots: int
    fields: dict[str, Column]
    live: str | None = None
    """The field that says whether a slot is in use. With none, all slots are."""
    empty: int = 0
    """What that field holds in a slot that is not in use."""
    label: str | None = None
    """The field that tells a person what is in a slot."""
    also_empty: frozenset[int] = frozenset()
    """Any other values that mean the same as `empty`."""

    @property
    def empty_values(self) -> frozenset[int]:
        return self.also_empty | {self.empty}

    def live_slots(self, memory: Memory) -> list[int]:
        if self.live is None:
            return list(range(self.slots))
        values, empty = self.fields[self.live].read(memory), self.empty_values
        return [slot for slot, value in enumerate(values) if value not in empty]


@dataclass(frozen=True)
class Sum:
    """A number of pixels: a constant, plus some fields or variables, each times its factor."""

    constant: float
    factors: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class BoxRule:
    """Where on the screen each slot of a table is, or one thing that is kept in variables."""

    x: Sum
    y: Sum
    w: Sum
    h: Sum
    team: str | None
    """The field or variable that picks its colour."""


@dataclass(frozen=True)
class Layout:
    variables: dict[str, Column] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    sample_at: Symbol | None = None
    """The label that the game reaches when an update is complete."""
    file: Path | None = None
    boxes: dict[str, BoxRule] = field(default_factory=dict)
    """By the name of a table, or of a thing that is in none."""

    @property
    def columns(self) -> list[Column]:
        in_tables = [column for table in self.tables.values() for column in table.fields.values()]
        return [*self.variables.values(), *in_tables]

    def check_fits(self, cartridge: Cartridge) -> None:
        for column in self.columns:
            check_board_has(cartridge, column.name, max(column.planes), self.file)
