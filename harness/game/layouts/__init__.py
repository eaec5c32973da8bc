"""What a game's RAM means: named variables, and tables of arrays or structs."""

from harness.game.layouts.column import Column, Memory, column_at
from harness.game.layouts.guess import watch_layout
from harness.game.layouts.layout import Layout, Table
from harness.game.layouts.reader import load_layout
from harness.game.layouts.values import Enum, Flags, Named, Number

__all__ = [
    "Column",
    "Enum",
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
