"""Reads a layout's `[boxes]`, and guesses those that it leaves out from the fields' names."""

import re
from collections.abc import Iterable

from harness.game.layouts.column import Column
from harness.game.layouts.layout import BoxRule, Layout, Sum
from harness.game.layouts.values import Number
from harness.game.symbols import Symbols
from harness.game.symbols.table import Kind
from harness.support.settings import Section
from harness.support.wording import excerpt, unknown

USUAL_NAMES = {
    "x": "x|px|pos_?x|x_?pos",
    "y": "y|py|pos_?y|y_?pos",
    "w": "w|width",
    "h": "h|height",
    "team": "team",
}
USUAL_THINGS = ("player", "hero")
DEFAULT_SIZE = 8  # one sprite
TERM = re.compile(r"\s*([+-]?)\s*(\w+(?:::\w+)*)\s*(?:([*/])\s*([1-9][0-9]{0,8})\s*)?")
LARGEST_NUMBER = 1 << 32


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
        rules[name] = _rule(Section(values, stated.file, stated.place), columns, symbols)
    return rules


def _guess(names: Iterable[str], prefix: str) -> dict[str, str]:
    return {
        key: name
        for key, usual in USUAL_NAMES.items()
        for name in names
        if re.fullmatch(f"{prefix}(?:{usual})", name, re.IGNORECASE)
    }


def _rule(section: Section, columns: dict[str, Column], symbols: Symbols) -> BoxRule:
    team = section.get("team", str)
    if team is not None and team not in columns:
        raise section.error(unknown("field or variable", team, columns), "team")
    x, y, w, h = (_sum(section, key, columns, symbols) for key in "xywh")
    return BoxRule(x, y, w, h, team)


def _sum(section: Section, key: str, columns: dict[str, Column], symbols: Symbols) -> Sum:
    stated = section.values.get(key)
    text = str(stated) if type(stated) is int else section.require(key, str)
    terms = list(TERM.finditer(text))
    is_whole = terms and "".join(term[0] for term in terms) == text
    if not is_whole or not all(term[1] for term in terms[1:]):
        raise section.error(f"expected a sum like 'x / 16 - camera + 4', not {excerpt(text)}", key)
    constant, factors = 0.0, []
    for sign, name, operator, operand in (term.groups() for term in terms):
        factor = int(operand or 1) ** (-1 if operator == "/" else 1) * (-1 if sign == "-" else 1)
        if name in columns:
            if not isinstance(columns[name].format, Number):
                raise section.error(f"{name} is an enum or flags, not a number", key)
            factors.append((name, float(factor)))
        elif name.isdecimal():
            if float(name) > LARGEST_NUMBER:
                raise section.error(f"{excerpt(name)} is too large", key)
            constant += factor * int(name)
        elif name in symbols and symbols[name].kind == Kind.CONSTANT:
            constant += factor * symbols.value(name)
        else:
            raise section.error(unknown("field, variable or constant", name, columns), key)
    return Sum(constant, tuple(factors))
