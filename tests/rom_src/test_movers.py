"""step, sweep and edge on the ROM."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.lab import faults, rules
from harness.lab.rules import HEIGHT, MAX_SPEED, PIXEL, WIDTH, Level, Motion, Move
from tests.rom_src.levels import EMPTY, level_of

pytestmark = pytest.mark.parametrize("mover", rules.MOVERS)

TILES = rules.COLUMNS * rules.ROWS


def scattered(seed, density):
    dice = random.Random(seed)
    shapes = list(rules.SHAPES)
    tiles = (dice.choice(shapes) if dice.random() < density else "empty" for _ in range(TILES))
    return Level(tuple(tiles))


LEVELS = [EMPTY, *(scattered(seed, (0.05, 0.15, 0.5)[seed % 3]) for seed in range(12))]


def between(low, high):
    return st.integers(low, high) | st.sampled_from([low, high])


speeds = between(-MAX_SPEED, MAX_SPEED) | st.integers(-6, 6).map(lambda halves: halves * 128)
remainders = between(-128, 128)
starts = st.builds(
    Motion, between(0, WIDTH - 1), between(0, HEIGHT - 1), remainders, remainders, speeds, speeds
)
moves = st.builds(Move, st.sampled_from(LEVELS), between(1, 16), between(1, 24), starts)


def test_all_shipped_moves(runner, cases, mover):
    assert len(cases.moves) == 1500
    for case in cases.moves:
        got, _ = runner.move(mover, case.move)
        expected = case.expected[rules.MOVERS[mover]]
        assert list(faults.in_move(mover, case.move, got, expected)) == [], case.place


@given(move=moves, slot=between(0, rules.SLOTS - 1))
def test_any_move_matches_the_model(runner, mover, move, slot):
    moved, _ = runner.move(mover, move, slot)
    assert list(faults.in_move(mover, move, moved)) == []
    if rules.starts_free(move):
        assert not move.level.solid(moved.end.x, moved.end.y, move.w, move.h)


@pytest.mark.parametrize(("w", "h"), [(1, 1), (16, 24)])
def test_borders_are_solid_and_nothing_wraps_round(runner, mover, w, h):
    """The last of each range puts a wide box partly outside the level."""
    xs = {0, 1, WIDTH - w - 1, WIDTH - w, WIDTH - 1}
    ys = {0, 1, HEIGHT - h - 2, HEIGHT - h, HEIGHT - 1}
    speeds = (-MAX_SPEED, -PIXEL, 0, PIXEL, MAX_SPEED)
    for x, y, vx, vy in itertools.product(xs, ys, speeds, speeds):
        move = Move(EMPTY, w, h, Motion(x, y, vx=vx, vy=vy))
        assert list(faults.in_move(mover, move, runner.move(mover, move)[0])) == []


@pytest.mark.parametrize(
    ("velocity", "remainder", "pixels", "left"),
    [
        (128, 0, 0, 128),
        (129, 0, 1, -127),
        (384, 0, 2, -128),
        (-128, 0, 0, -128),
        (-384, 0, -2, 128),
        (256, 128, 2, -128),
        (MAX_SPEED, 128, 16, 128),
        (-MAX_SPEED, -128, -16, -128),
    ],
)
def test_ties_go_to_even(runner, mover, velocity, remainder, pixels, left):
    start = Motion(100, 100, remainder, remainder, velocity, velocity)
    moved, _ = runner.move(mover, Move(EMPTY, 8, 8, start))
    assert moved.end == Motion(100 + pixels, 100 + pixels, left, left, velocity, velocity)


def test_x_survives_and_other_slots_are_untouched(runner, mover):
    runner.load_level(EMPTY)
    runner.actors.write(7, **Motion(50, 50, vx=700, vy=-900)._asdict(), w=8, h=8)
    before = [runner.actors.read(slot) for slot in range(rules.SLOTS)]
    assert runner.game.call(mover, x=7).registers.x == 7
    assert [slot for slot, was in enumerate(before) if runner.actors.read(slot) != was] == [7]


def test_only_step_sticks_to_a_down_slope_while_rising(runner, mover):
    """Too slow a rise to take a pixel, so nothing but its sign can matter."""
    slope = level_of({(10, 10): "steep_down"})
    walking = Move(slope, 8, 8, Motion(80, 72, vx=3 * PIXEL))
    rising = walking._replace(start=walking.start._replace(vy=-1))
    assert runner.move(mover, walking)[0].end[:2] == (83, 75)
    assert runner.move(mover, rising)[0].end[:2] == (83, 75 if mover == "step" else 72)


@pytest.mark.parametrize("size", [1, 8])
@pytest.mark.parametrize(("axis", "shape"), [("x", "thin_wall"), ("y", "thin_floor")])
def test_nothing_tunnels_through_one_pixel_at_full_speed(runner, mover, axis, shape, size):
    """The wall is the column x = 80, and the floor the line y = 80."""
    level = level_of({(10, n) if axis == "x" else (n, 10): shape for n in range(rules.ROWS)})
    for gap, (speed, touching) in itertools.product(
        range(16), ((MAX_SPEED, 80 - size), (-MAX_SPEED, 81))
    ):
        start = {"x": 50, "y": 50, axis: touching + (-gap if speed > 0 else gap), f"v{axis}": speed}
        end = runner.move(mover, Move(level, size, size, Motion(**start)))[0].end
        assert end == Motion(**{"x": 50, "y": 50, axis: touching})


def test_a_start_inside_a_wall_ends_within_bounds(runner, mover):
    """With only the trailing edge in the wall, the published sweep would fall to the border."""
    level = level_of({(10, 10): "full"})
    speeds = (-MAX_SPEED, -PIXEL, 0, PIXEL, MAX_SPEED)
    for x, y, vx, vy in itertools.product((73, 80, 87), (73, 80, 87), speeds, speeds):
        move = Move(level, 8, 8, Motion(x, y, vx=vx, vy=vy))
        assert not rules.starts_free(move)
        end = runner.move(mover, move)[0].end
        assert abs(end.x - x) <= abs(vx) // PIXEL
        assert abs(end.y - y) <= (abs(vx) + abs(vy)) // PIXEL
