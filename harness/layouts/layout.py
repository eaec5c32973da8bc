"""A layout with its names resolved to the addresses of one build."""

from dataclasses import dataclass, field
from pathlib import Path

from emu import Cartridge
from harness.layouts.column import Column, check_board_has
from harness.symbols import Symbol


@dataclass(frozen=True)
class Table:
    """Parallel arrays: one column for each field, one slot for each actor."""

    name: str
    slots: int
    fields: dict[str, Column]
    live: str | None = None
    """The field that says whether a slot is in use. With none, all slots are."""
    empty: int = 0
    """What that field holds in a slot that is not in use."""
    label: str | None = None
    """The field that tells a person what is in a slot."""


@dataclass(frozen=True)
class Layout:
    variables: dict[str, Column] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    sample_at: Symbol | None = None
    """The label that the game reaches when an update is complete."""
    file: Path | None = None

    def check_fits(self, cartridge: Cartridge) -> None:
        in_tables = [column for table in self.tables.values() for column in table.fields.values()]
        for column in (*self.variables.values(), *in_tables):
            check_board_has(cartridge, column.name, max(column.planes), self.file)
