"""Levels for tests."""

import itertools

from harness.lab import rules
from harness.lab.rules import Level


def level_of(tiles):
    """From shapes by column and row."""
    cells = itertools.product(range(rules.ROWS), range(rules.COLUMNS))
    return Level(tuple(tiles.get((column, row), "empty") for row, column in cells))


EMPTY = level_of({})
