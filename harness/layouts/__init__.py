"""What a game's RAM means: named variables, and tables of arrays or structs."""

from harness.layouts.column import Column, Memory, column_at
from harness.layouts.guess import watch_layout
from harness.layouts.layout import Layout, Table
from harness.layouts.reader import load_layout
from harness.layouts.values import Enum, Flags, Named, Number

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
