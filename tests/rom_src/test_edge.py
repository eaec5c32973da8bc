"""edge against sweep, both on the ROM."""

import itertools

import pytest

from harness.lab import random_cases, rules
from harness.lab.rules import PIXEL, Motion, Move
from tests.rom_src.levels import level_of


def assert_as_sweep(runner, move):
    assert runner.move("edge", move)[0].end == runner.move("sweep", move)[0].end, move


def test_random_free_starts(runner):
    """`verify --random` runs as many as are wanted."""
    for move in itertools.islice(random_cases.moves(seed=1), 3000):
        assert_as_sweep(runner, move)


@pytest.mark.parametrize("shape", list(rules.SHAPES)[1:])
def test_every_approach_to_a_lone_tile(runner, shape):
    """The box is narrower than a tile, so at times both its edges are in the same one."""
    level = level_of({(10, 10): shape})
    for x, y, speed in itertools.product(range(76, 90), range(75, 90), (-2 * PIXEL, 2 * PIXEL)):
        move = Move(level, 3, 3, Motion(x, y, vx=speed, vy=speed * (1 if (x + y) % 2 else -1)))
        if rules.starts_free(move):
            assert_as_sweep(runner, move)
