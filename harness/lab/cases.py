"""Reads a file of expected moves and passes. docs/collision.md describes its form."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness.lab import rules
from harness.lab.rules import Actor, Crowd, Level, Motion, Move, Moved, Pair
from harness.support.errors import HarnessError
from harness.support.settings import Section
from harness.support.text import check_size, open_input
from harness.support.wording import excerpt, too_new

FORMAT = 1
LARGEST_FILE = 256 << 20

_REMAINDER = (-rules.PIXEL // 2, rules.PIXEL // 2)
_VELOCITY = (-rules.MAX_SPEED, rules.MAX_SPEED)
_START_LIMITS = {
    "x": (0, rules.WIDTH - 1),
    "y": (0, rules.HEIGHT - 1),
    "sx": _REMAINDER,
    "sy": _REMAINDER,
    "vx": _VELOCITY,
    "vy": _VELOCITY,
}


class MoveCase(NamedTuple):
    place: str
    move: Move
    expected: dict[str, Moved]
    """By model."""


class CrowdCase(NamedTuple):
    place: str
    crowd: Crowd
    pairs: int
    box_tests: int
    hits: list[Pair]


class Cases(NamedTuple):
    moves: list[MoveCase]
    crowds: list[CrowdCase]


def load_cases(path: Path) -> Cases:
    """Reads the cases. Refuses one that the rules do not cover, and a file that holds none."""
    top = _read(path)
    if (version := top.get("format", int) or FORMAT) > FORMAT:
        raise top.error(too_new(version, FORMAT), "format")
    if not {"moves", "crowds"} <= top.values.keys():  # it may be there, but misspelt
        top.allow("format", "shapes", "levels", "moves", "crowds")
    shapes = _shapes(top.section("shapes"))
    levels = [
        _level(top, f"levels[{index}]", rows, shapes)
        for index, rows in enumerate(top.get("levels", list) or [])
    ]
    cases = Cases(
        [_move(case, levels) for _, case in _objects(top, "moves")],
        [_crowd(case) for _, case in _objects(top, "crowds")],
    )
    if not cases.moves and not cases.crowds:
        raise top.error("holds no moves and no crowds, so there is nothing to check")
    return cases


def _read(path: Path) -> Section:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(values := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise HarnessError(f"an object has the key {excerpt(key)} twice", path)
        return values

    check_size(path, LARGEST_FILE)
    with open_input(path) as stream:
        try:
            values = json.load(stream, object_pairs_hook=without_repeats)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise HarnessError(f"not valid JSON: {error.msg}", path, place) from error
        except (ValueError, RecursionError) as error:
            raise HarnessError("not a JSON file", path) from error
    if not isinstance(values, dict):
        raise HarnessError("must be an object with shapes, levels, moves and crowds", path)
    return Section(values, path)


def _objects(parent: Section, key: str, *, nulls: bool = False) -> Iterator[tuple[int, Section]]:
    """Yields the objects of a list, each with its index. With `nulls`, it skips any null."""
    for index, values in enumerate(parent.get(key, list) or []):
        if isinstance(values, dict):
            yield index, Section(values, parent.file, parent.place_of(f"{key}[{index}]"))
        elif values is not None or not nulls:
            raise parent.error("must be an object", f"{key}[{index}]")


def _object(parent: Section, key: str) -> Section:
    parent.require(key, dict)
    return parent.section(key)


def _number(section: Section, key: str, low: int, high: int) -> int:
    value = section.require(key, int)
    if not low <= value <= high:
        raise section.error(f"must be from {low} to {high}, not {value}", key)
    return value


def _size(section: Section, largest: tuple[int, int]) -> tuple[int, int]:
    return _number(section, "w", 1, largest[0]), _number(section, "h", 1, largest[1])


def _shapes(section: Section) -> dict[str, str]:
    """Maps each character to the name of its shape, which it recognises by the bytes."""
    names = {}
    for character, lines in section.values.items():
        name = next((name for name, known in rules.SHAPES.items() if list(known) == lines), None)
        if name is None:
            raise section.error(f"not one of the ROM's {len(rules.SHAPES)} shapes", repr(character))
        names[character] = name
    return names


def _level(top: Section, place: str, rows: object, shapes: dict[str, str]) -> Level:
    if not isinstance(rows, list) or len(rows) != rules.ROWS:
        raise top.error(f"must be a list of {rules.ROWS} strings", place)
    for index, row in enumerate(rows):
        if not isinstance(row, str) or len(row) != rules.COLUMNS:
            raise top.error(f"must be a string of {rules.COLUMNS} characters", f"{place}[{index}]")
        if undefined := set(row) - shapes.keys():
            raise top.error(f"{min(undefined)!r} is not in shapes", f"{place}[{index}]")
    return Level(tuple(shapes[character] for row in rows for character in row))


def _move(case: Section, levels: list[Level]) -> MoveCase:
    level = case.require("level", int)
    if not 0 <= level < len(levels):
        raise case.error(f"no level {level}; there are {len(levels)}", "level")
    start = _object(case, "start")
    motion = Motion(**{key: _number(start, key, *limits) for key, limits in _START_LIMITS.items()})
    move = Move(levels[level], *_size(case, rules.MAX_MOVING_SIZE), motion)
    expected = {model: _moved(_object(case, model)) for model in rules.MODELS}
    return MoveCase(case.place, move, expected)


def _moved(end: Section) -> Moved:
    motion = Motion(*(end.require(key, int) for key in Motion._fields))
    return Moved(motion, end.require("probes", int))


def _crowd(case: Section) -> CrowdCase:
    if (slots := len(case.require("actors", list))) > rules.SLOTS:
        raise case.error(f"has {slots} slots; the ROM has {rules.SLOTS}", "actors")
    crowd = {slot: _actor(actor) for slot, actor in _objects(case, "actors", nulls=True)}
    hits = []
    for index, hit in enumerate(case.require("hits", list)):
        if not isinstance(hit, list) or [type(slot) for slot in hit] != [int, int]:
            raise case.error("must be a list of two slots", f"hits[{index}]")
        hits.append((hit[0], hit[1]))
    pairs, box_tests = case.require("pairs", int), case.require("box_tests", int)
    return CrowdCase(case.place, crowd, pairs, box_tests, hits)


def _actor(actor: Section) -> Actor:
    w, h = _size(actor, rules.MAX_HITBOX_SIZE)
    x, y = _number(actor, "x", 0, rules.WIDTH - w), _number(actor, "y", 0, rules.HEIGHT - h)
    return Actor(x, y, w, h, _number(actor, "team", 0, 0xFF), _number(actor, "mask", 0, 0xFF))
