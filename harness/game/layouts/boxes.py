"""Reads a layout's `[boxes]`, and guesses those that it leaves out from the fields' names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from harness.game.layouts.adapters import Number
from harness.game.layouts.column import Column
from harness.game.layouts.expressions import Expression, Scope
from harness.game.layouts.layout import Layout
from harness.game.symbols import Symbols
from harness.support.settings import Section
from harness.support.wording import unknown

USUAL_NAMES = {
    "x": "x|px|pos_?x|x_?pos",
    "y": "y|py|pos_?y|y_?pos",
    "w": "w|width",
    "h": "h|height",
    "team": "team",
}
USUAL_THINGS = ("player", "hero")
DEFAULT_SIZE = 8  # one sprite


class BoxRule(NamedTuple):
    """Says where on the screen each slot of a table is, or one thing that is kept in variables."""

    x: Expression
    y: Expression
    w: Expression
    h: Expression
    team: str | None
    """The field or variable that picks its colour."""


def box_rules(section: Section, layout: Layout, symbols: Symbols) -> dict[str, BoxRule]:
    rules = {}
    for name in dict.fromkeys([*layout.tables, *section.values, *USUAL_THINGS]):
        stated = section.section(name)
        stated.allow(*USUAL_NAMES)
        if table := layout.tables.get(name):
            columns, guessed = layout.variables | table.fields, _guess(table.fields, prefix="")
        else:
            columns, guessed = layout.variables, _guess(layout.variables, f"{re.escape(name)}_?")
        if name not in section.values:
            guessed = {
                key: found
                for key, found in guessed.items()
                if key == "team" or isinstance(columns[found].format, Number)
            }
            if not {"x", "y"} <= guessed.keys():
                continue
        values = {"w": DEFAULT_SIZE, "h": DEFAULT_SIZE} | guessed | stated.values
        # A golden's boxes are drawn too, and it holds only what the layout names.
        scope = Scope(layout, symbols, table, reads_symbols=False)
        rules[name] = _rule(Section(values, stated.file, stated.place), columns, scope)
    return rules


def _guess(names: Iterable[str], prefix: str) -> dict[str, str]:
    return {
        key: name
        for key, usual in USUAL_NAMES.items()
        for name in names
        if re.fullmatch(f"{prefix}(?:{usual})", name, re.IGNORECASE)
    }


def _rule(section: Section, columns: dict[str, Column], scope: Scope) -> BoxRule:
    def pixels(key: str) -> Expression:
        stated = section.values.get(key)
        text = str(stated) if type(stated) is int else section.require(key, str)
        with section.blame(key):
            return Expression(text, scope, as_number=True)

    team = section.get("team", str)
    if team is not None and team not in columns:
        raise section.error(unknown("field or variable", team, columns), "team")
    return BoxRule(pixels("x"), pixels("y"), pixels("w"), pixels("h"), team)
