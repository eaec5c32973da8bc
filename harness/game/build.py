"""One build of a game: its ROM, with the symbols and layout that go with it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from emu import Console, PowerOn
from harness.game.layouts import Layout, load_layout, watch_layout
from harness.game.symbols import Symbols, symbols_for
from harness.game.symbols.code import Code


class Build:
    """It holds no console, so any number of replays can share it."""

    def __init__(
        self,
        rom: Path,
        layout: Path | None = None,
        symbols: Path | None = None,
        watch: Sequence[str] = (),
    ) -> None:
        self.rom = rom
        self.cartridge = self.console().cartridge  # a bad ROM is the first thing to report
        self._symbol_file = symbols
        self._needs_symbols = bool(layout or watch)
        self.layout: Layout | None = None
        if layout or watch:
            self.layout = (
                load_layout(layout, self.symbols) if layout else watch_layout(watch, self.symbols)
            )
            self.layout.check_fits(self.cartridge)

    def console(self, power_on: PowerOn | None = None) -> Console:
        return Console(self.rom, video=False, power_on=power_on)

    @cached_property
    def symbols(self) -> Symbols:
        return symbols_for(self.rom, self.cartridge, self._symbol_file, needed=self._needs_symbols)

    @cached_property
    def code(self) -> Code:
        return Code(self.symbols, self.cartridge.prg)
