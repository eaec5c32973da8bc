"""A console joined with a game's symbols and layout, so that everything goes by name."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from emu import CallResult, Console, CycleLimitError, PowerOn
from harness.game.layouts import Column, Layout, Table, column_at, load_layout
from harness.game.layouts.column import check_board_has, check_in_ram
from harness.game.symbols import Symbol, Symbols, symbols_for
from harness.game.symbols.banks import addresses_of, is_at
from harness.support.errors import HarnessError
from harness.support.wording import unknown

__tracebackhide__ = True  # pytest then shows a misspelt name at the line of the user's test

DEFAULT_CYCLE_LIMIT = 1_000_000


class Game:
    """
    game = Game.open("game.nes", layout="layout.toml")
    game.run_until("main_loop")
    game["lives"] = 1
    player = game.table("actors")[0]
    player.vx = 384                      # fixed point, in its smallest unit
    cycles = game.call("move_actor", x=0).cycles
    """

    def __init__(self, console: Console, symbols: Symbols, layout: Layout | None = None) -> None:
        self.console = console
        self.symbols = symbols
        self.layout = layout or Layout()
        self.layout.check_fits(console.cartridge)

    @classmethod
    def open(
        cls,
        rom: Path | str,
        layout: Path | str | None = None,
        *,
        symbols: Path | str | None = None,
        video: bool = True,
        power_on: PowerOn | None = None,
    ) -> Self:
        """Powers a ROM on. Its symbols are found beside it unless `symbols` names a file."""
        console = Console(Path(rom), video=video, power_on=power_on or PowerOn())
        names = symbols_for(Path(rom), console.cartridge, symbols)
        return cls(console, names, load_layout(layout, names) if layout else None)

    def __getitem__(self, name: str) -> int:
        """A variable of the layout, or else any symbol in RAM, as an unsigned number."""
        return self._variable(name).read(self.console.memory)[0]

    def __setitem__(self, name: str, value: int | str) -> None:
        self._variable(name).write(self.console.memory, 0, value)

    def table(self, name: str) -> "TableView":
        if name not in self.layout.tables:
            raise HarnessError(unknown("table", name, self.layout.tables))
        return TableView(self.layout.tables[name], self.console)

    def read(self, name: str, size: int | None = None) -> bytes:
        """The bytes at a symbol in RAM or ROM: by default, as many as the linker gave it."""
        symbol = self._on_board(name)
        if size is None and (size := symbol.size) is None:
            raise HarnessError(f"{name} has no size here; pass one", self.symbols.file)
        return self.console.memory[symbol.value : symbol.value + size]

    def write(self, name: str, data: bytes) -> None:
        """Puts bytes at a symbol in RAM, if they fit."""
        symbol = self._on_board(name)
        check_in_ram(symbol, len(data))
        self.console.memory[symbol.value : symbol.value + len(data)] = data

    def call(
        self,
        routine: str,
        *,
        a: int = 0,
        x: int = 0,
        y: int = 0,
        carry: bool = False,
        max_cycles: int = DEFAULT_CYCLE_LIMIT,
    ) -> CallResult:
        """Runs one routine as a JSR would, and gives its `registers` and exact `cycles`."""
        label = self._label(routine)
        address = next((a for a in addresses_of(label) if is_at(self.console, label, a)), None)
        if address is None:
            cause = f"the bank of {routine} is not switched in; call the game's routine for that"
            raise HarnessError(f"{cause} first", self.symbols.file)
        try:
            return self.console.call(address, a=a, x=x, y=y, carry=carry, max_cycles=max_cycles)
        except CycleLimitError as error:
            raise CycleLimitError(f"{routine} did not return in {max_cycles} cycles") from error

    def run_until(self, label: str, *, max_cycles: int = DEFAULT_CYCLE_LIMIT) -> int:
        """Runs the game up to a label, and gives the cycles that took."""
        goal, console, cycles = self._label(label), self.console, 0
        try:
            while True:
                cycles += console.run_until(addresses_of(goal), max_cycles=max_cycles - cycles)
                if is_at(console, goal, console.registers.pc):
                    return cycles
        except CycleLimitError:
            raise CycleLimitError(f"{label} was not reached in {max_cycles} cycles") from None

    def _label(self, name: str) -> Symbol:
        label = self.symbols[name]
        if not 0 <= label.value <= 0xFFFF:
            raise HarnessError(f"{name} ({label.value}) is not an address", self.symbols.file)
        return label

    def _variable(self, name: str) -> Column:
        if name in self.layout.variables:
            return self.layout.variables[name]
        if name not in self.symbols:
            known = [*self.layout.variables, *self.symbols.by_last_part]
            raise HarnessError(
                self.symbols.absence or unknown("variable", name, known), self.symbols.file
            )
        return column_at(self._on_board(name))

    def _on_board(self, name: str) -> Symbol:
        symbol = self.symbols[name]
        check_board_has(self.console.cartridge, name, symbol.value, self.symbols.file)
        return symbol


class TableView:
    """A table in a running game. It holds no copy: every read and write goes to RAM."""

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
        """One field of every slot, live or not."""
        return self._field(field).read(self._console.memory)

    def write_column(self, field: str, values: Sequence[int | str]) -> None:
        self._field(field).write_all(self._console.memory, values)

    def read(self, slot: int) -> dict[str, int]:
        """Every field of one slot."""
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
    """One slot, with its fields as attributes. It has no methods, so no name is taken."""

    _view: TableView
    _slot: int

    def __init__(self, view: TableView, slot: int) -> None:
        vars(self).update(_view=view, _slot=slot)

    def __getattr__(self, field: str) -> int:
        if field.startswith("__"):  # Python and pytest probe for these
            raise AttributeError(field)
        return self._view.column(field)[self._slot]

    def __setattr__(self, field: str, value: int | str) -> None:
        self._view.write(self._slot, **{field: value})

    def __repr__(self) -> str:
        return f"<slot {self._slot}: {self._view.read(self._slot)}>"
