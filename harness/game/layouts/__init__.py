"""Says what a game's RAM means: named variables, and tables of arrays or structs."""

from harness.game.layouts.adapters import Enum, FixedPoint, Flags, Named, Number
from harness.game.layouts.column import Column, column_at
from harness.game.layouts.guess import watch_layout
from harness.game.layouts.layout import Layout, Table
from harness.game.layouts.ram import Memory
from harness.game.layouts.reader import load_layout

__all__ = [
    "Column",
    "Enum",
    "FixedPoint",
    "Flags",
    "Layout",
    "Memory",
    "Named",
    "Number",
    "Table",
    "column_at",
    "load_layout",
    "watch_layout",
]
