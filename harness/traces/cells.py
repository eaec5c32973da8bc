"""Lists the values that a trace follows, in the order in which it writes them."""

from typing import NamedTuple

from harness.game.layouts import Column, Layout
from harness.game.layouts.adapters import Hex
from harness.traces.trace import GLOBAL, RAM_NAMES, Header, SlotId, TableShape


class Cell(NamedTuple):
    """Is one variable, or one field of one slot."""

    owner: SlotId
    name: str
    column: Column
    slot: int
    empty: frozenset[int] = frozenset()
    """The owner is out of use while this cell holds one of these."""


RAW_RAM = Column("ram", [0], len(RAM_NAMES), value_format=Hex)


def cells_of(layout: Layout | None) -> list[Cell]:
    if layout is None:
        return [Cell(GLOBAL, name, RAW_RAM, address) for address, name in enumerate(RAM_NAMES)]
    cells = [Cell(GLOBAL, name, column, 0) for name, column in layout.variables.items()]
    for table in layout.tables.values():
        for slot in range(table.slots):
            for name, column in table.fields.items():
                empty = table.empty_values if name == table.live else frozenset()
                cells.append(Cell(SlotId(table.name, slot), name, column, slot, empty))
    return cells


def header_of(layout: Layout | None, origin: dict[str, str]) -> Header:
    if layout is None:
        return Header(origin, RAM_NAMES)
    shapes = {
        name: TableShape(table.slots, tuple(table.fields), table.label)
        for name, table in layout.tables.items()
    }
    return Header(origin, tuple(layout.variables), shapes)
