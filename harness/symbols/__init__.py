"""The names that a game's build gave to its addresses and constants."""

from pathlib import Path

from harness.errors import HarnessError
from harness.symbols.ld65 import read_debug_file
from harness.symbols.table import Symbol, Symbols

__all__ = ["Symbol", "Symbols", "find_symbols", "load_symbols"]


def load_symbols(path: Path | str) -> Symbols:
    """Reads the file that `ld65 --dbgfile` wrote."""
    return read_debug_file(Path(path))


def find_symbols(rom: Path) -> Path:
    """The debug file beside a ROM: game.dbg or game.nes.dbg, in any case."""
    for name in (f"{rom.stem}.dbg", f"{rom.name}.dbg"):
        for path in sorted(rom.parent.glob("*")):
            if path.name.lower() == name.lower():
                return path
    raise HarnessError(
        f"no {rom.stem}.dbg beside this ROM; assemble with -g and link with ld65 --dbgfile", rom
    )
