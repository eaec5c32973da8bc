"""Shows a layout's table in a running game, by slot and by column."""

from collections.abc import Iterator, Sequence

from emu import Console
from harness.game.layouts import Column, Table
from harness.support.errors import HarnessError
from harness.support.wording import unknown

__tracebackhide__ = True  # pytest then shows a misspelt name at the line of the user's test


class TableView:
    """Holds no copy of the table: every read and write goes to RAM."""

    def __init__(self, table: Table, console: Console) -> None:
        self._table = table
        self._console = console

    def __len__(self) -> int:
        return self._table.slots

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, slot) for slot in range(len(self)))

    def __getitem__(self, slot: int) -> "Row":
        return Row(self, self._checked(slot))

    def live_slots(self) -> list[int]:
        return self._table.live_slots(self._console.memory)

    def column(self, field: str) -> list[int]:
        """Reads one field of every slot, live or not."""
        return self._field(field).read(self._console.memory)

    def write_column(self, field: str, values: Sequence[int | str]) -> None:
        self._field(field).write_all(self._console.memory, values)

    def read(self, slot: int) -> dict[str, int]:
        """Reads every field of one slot."""
        return {field: self.column(field)[self._checked(slot)] for field in self._table.fields}

    def write(self, slot: int, /, **values: int | str) -> None:
        for field, value in values.items():
            self._field(field).write(self._console.memory, slot, value)

    def _field(self, name: str) -> Column:
        if name not in self._table.fields:
            raise HarnessError(unknown("field", name, self._table.fields), place=self._table.name)
        return self._table.fields[name]

    def _checked(self, slot: int) -> int:
        if not 0 <= slot < len(self):
            raise HarnessError(f"no slot {slot}; there are {len(self)}", place=self._table.name)
        return slot


class Row:
    """Shows one slot's fields as attributes. It has no methods, so no name is taken."""

    _view: TableView
    _slot: int

    def __init__(self, view: TableView, slot: int) -> None:
        vars(self).update(_view=view, _slot=slot)

    def __getattr__(self, field: str) -> int:
        if field.startswith("__") or not vars(self):  # Python, copy and pytest look for these
            raise AttributeError(field)
        return self._view.column(field)[self._slot]

    def __setattr__(self, field: str, value: int | str) -> None:
        self._view.write(self._slot, **{field: value})

    def __repr__(self) -> str:
        return f"<slot {self._slot}: {self._view.read(self._slot)}>"
