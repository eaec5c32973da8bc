"""Generates random moves and crowds from a seed, favouring the awkward ones."""

import random
from collections.abc import Iterator

from harness.lab import rules
from harness.lab.rules import COLUMNS, HEIGHT, PIXEL, ROWS, WIDTH, Actor, Crowd, Level, Motion, Move

_MOVES_PER_LEVEL = 250

# Pieces of ground, left to right: each tile's shape and its rows below the piece's start; and
# how many rows lower the next piece starts.
_GROUND = (
    ((("full", 0),), 0),
    ((("thin_floor", 0),), 0),
    ((("steep_up", -1),), -1),
    ((("steep_down", 0),), 1),
    ((("gentle_up_low", -1), ("gentle_up_high", -1)), -1),
    ((("gentle_down_high", 0), ("gentle_down_low", 0)), 1),
)


def moves(seed: int) -> Iterator[Move]:
    """Yields moves without end. All start free, and about half start on the ground."""
    dice = random.Random(seed)
    while True:
        level = _level(dice)
        for _ in range(_MOVES_PER_LEVEL):
            yield _free_move(dice, level)


def crowds(seed: int) -> Iterator[Crowd]:
    """Yields crowds without end, from empty to full, and from packed in a corner to spread out."""
    dice = random.Random(seed)
    while True:
        spread = dice.choice((8, 40, HEIGHT))
        left, top = dice.choice((0, WIDTH - spread)), dice.choice((0, HEIGHT - spread))
        kinds = [(_bits(dice), _bits(dice)) for _ in range(dice.choice((1, 3, rules.SLOTS)))]
        crowd = {}
        for slot in sorted(dice.sample(range(rules.SLOTS), dice.randint(0, rules.SLOTS))):
            w, h = (dice.randint(1, most) for most in rules.MAX_MEETING_SIZE)
            x, y = left + dice.randrange(spread), top + dice.randrange(spread)
            crowd[slot] = Actor(min(x, WIDTH - w), min(y, HEIGHT - h), w, h, *dice.choice(kinds))
        yield crowd


def _bits(dice: random.Random) -> int:
    return dice.choice((0, 1, 2, 3, 0x80, dice.randrange(0x100)))


def _level(dice: random.Random) -> Level:
    """Makes a level with loose tiles of every shape, and some stretches of walkable ground."""
    density, shapes = dice.choice((0.02, 0.1, 0.3)), list(rules.SHAPES)
    tiles = [
        dice.choice(shapes) if dice.random() < density else "empty" for _ in range(COLUMNS * ROWS)
    ]
    for _ in range(dice.randrange(6)):
        row, column = dice.randrange(ROWS), 0
        while column < COLUMNS:
            piece, drop = dice.choice(_GROUND)
            for shape, down in piece:
                if column < COLUMNS:
                    tiles[(row + down) % ROWS * COLUMNS + column] = shape
                column += 1
            row += drop
    return Level(tuple(tiles))


def _free_move(dice: random.Random, level: Level) -> Move:
    while True:
        w, h = (_between(dice, 1, most) for most in rules.MAX_MOVING_SIZE)
        x, y = _between(dice, 0, WIDTH - w), _between(dice, 0, HEIGHT - h)
        if not level.solid(x, y, w, h):
            break
    if dice.random() < 0.6:
        while not level.solid(x, y + h, w, 1):
            y += 1
    sx, sy = (_between(dice, -PIXEL // 2, PIXEL // 2) for _ in "xy")
    return Move(level, w, h, Motion(x, y, sx, sy, _speed(dice), _speed(dice)))


def _speed(dice: random.Random) -> int:
    most = dice.choice((PIXEL // 2, 3 * PIXEL, rules.MAX_SPEED))
    return 0 if dice.random() < 0.1 else _between(dice, -most, most)


def _between(dice: random.Random, low: int, high: int) -> int:
    return dice.choice((low, high)) if dice.random() < 0.1 else dice.randint(low, high)
