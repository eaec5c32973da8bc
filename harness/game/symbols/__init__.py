"""Reads the names that a game's build gave to its addresses and constants. See docs/symbols.md."""

from harness.game.symbols.files import NoSymbolsError, SymbolFile, find_symbols, load_symbols
from harness.game.symbols.table import Kind, Symbol, Symbols

__all__ = [
    "Kind",
    "NoSymbolsError",
    "Symbol",
    "SymbolFile",
    "Symbols",
    "find_symbols",
    "load_symbols",
]
