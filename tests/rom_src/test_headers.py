"""What the comment above each routine promises, worst-case cycles above all."""

import itertools
import re

import pytest

from harness.lab import random_cases, rules
from harness.lab.build import SOURCE
from harness.lab.rules import COLUMNS, MAX_SPEED, ROWS, SLOTS, TILE_SIZE, Actor, Level, Motion, Move
from tests.rom_src.levels import EMPTY, level_of

RTS = 0x60
JSR_AND_RTS = 12

HEADERS = {
    name: header
    for path in SOURCE.rglob("*.s")
    for header, name in re.findall(r"((?:^;.*\n)*)\.proc (\w+)", path.read_text(), re.MULTILINE)
}


def promised(routine):
    """The routine's own cycles, and the calls that it may make on top of them."""
    found = re.search(r"Cycles: +at most ([\d,]*\d)(?:, plus (\d+))?", HEADERS[routine])
    return int(found[1].replace(",", "")), int(found[2] or 0)


def assert_worst(routine, costs):
    """A bound must hold, and must be near enough to the truth to plan a frame by."""
    cycles, calls = promised(routine)
    assert 0.9 * cycles <= max(own for own, _ in costs) <= cycles
    assert max(made for _, made in costs) == calls


def split(runner, callee, run):
    """The cycles of `run` outside a routine that it calls, and the number of calls."""
    entry = runner.game.symbols.value(callee)
    exits = [entry + offset for offset, byte in enumerate(runner.game.read(callee)) if byte == RTS]
    with runner.game.console.record_visits([entry, *exits]) as visits:
        cycles = run()
    calls = list(zip(visits[::2], visits[1::2], strict=True))
    return cycles - sum(b.cycle - a.cycle + JSR_AND_RTS for a, b in calls), len(calls)


def test_every_routine_lists_inputs_outputs_and_clobbers():
    assert {*rules.PAIR_ROUTINES, *rules.MOVERS, "reset"} <= HEADERS.keys()
    for name, header in HEADERS.items():
        assert re.search(r"; In: .*; Out: .*; Clobbers: ", header, re.DOTALL), name


def test_probe(runner):
    """Three columns of tiles with the outer two barely covered, so that most shapes are missed."""
    game = runner.game
    level_map, shapes = game.symbols.value("level_map"), game.symbols.enum("Shape").values()

    def cycles_with(address, shape):
        game.console.memory[address] = shape
        return game.call("probe").cycles

    costs = []
    for top, height in itertools.product(range(TILE_SIZE), range(33, 41)):
        runner.load_level(EMPTY)
        game["probe_left"], game["probe_right"] = TILE_SIZE - 1, 2 * TILE_SIZE
        game["probe_top"], game["probe_bottom"] = top, top + height - 1
        # Choosing each tile's dearest shape, from the last searched to the first, finds the worst.
        for row, column in itertools.product(range(6), range(3)):
            address = level_map + row * COLUMNS + column
            cycles, shape = max((cycles_with(address, shape), shape) for shape in shapes)
            game.console.memory[address] = shape
        costs.append((cycles, 0))
    assert_worst("probe", costs)


def test_probe_actor(runner):
    def cost(x, dx):
        runner.actors.write(SLOTS - 1, x=x, y=50, w=8, h=8)
        call = runner.game.call
        return split(runner, "probe", lambda: call("probe_actor", a=dx & 0xFF, x=SLOTS - 1).cycles)

    assert_worst("probe_actor", [cost(x, dx) for x in (0, 100, 255) for dx in (-16, 0, 16)])


@pytest.mark.parametrize("axis", "xy")
def test_take(runner, axis):
    def cost(velocity):
        runner.actors.write(SLOTS - 1, **{f"v{axis}": velocity, f"s{axis}": 0})
        return runner.game.call(f"take_{axis}", x=SLOTS - 1).cycles, 0

    assert_worst(f"take_{axis}", [cost(velocity) for velocity in range(-512, 512, 64)])


@pytest.mark.parametrize("mover", rules.MODELS)
def test_mover(runner, cases, mover):
    """Full speed on both axes: in the air, to a border just in reach, and on to a long slope."""
    speeds = (-MAX_SPEED, MAX_SPEED)
    moves = [
        Move(EMPTY, 8, 8, Motion(100, y, vx=vx, vy=vy))
        for y, vx, vy in itertools.product((15, 100, rules.HEIGHT - 8 - 15), speeds, speeds)
    ]
    cells = list(itertools.product(range(ROWS), range(COLUMNS)))
    falling = Level(tuple("steep_down" if row == column else "empty" for row, column in cells))
    rising = Level(tuple("steep_up" if row + column == 24 else "empty" for row, column in cells))
    moves += [
        Move(level, 1, 1, Motion(100, y, vx=vx, vy=MAX_SPEED))
        for level, y, vx in itertools.product((falling, rising), range(80, 102), speeds)
    ]
    # An exact half is the dearest to round.
    moves += [move._replace(start=move.start._replace(sx=-128, sy=-128)) for move in moves]
    moves += [case.move for case in cases.moves[::5]]
    assert_worst(
        mover,
        [
            split(runner, "probe", lambda m=move: runner.move(mover, m, SLOTS - 1)[1])
            for move in moves
        ],
    )


def test_edge(runner, cases):
    """The two dear moves were found by hill climbing on the tiles round the box."""
    fixed, each_pixel = promised("edge")

    def share_of_bound(move):
        across, _ = rules.take_pixels(move.start.vx, move.start.sx)
        return runner.move("edge", move, SLOTS - 1)[1] / (fixed + each_pixel * abs(across))

    shaft = level_of({(6, 9): "ceiling_right", (4, 10): "thin_wall", (6, 11): "steep_up"})
    walls = dict.fromkeys([(4, 6), (6, 9)], "thin_wall")
    nook = level_of(walls | dict.fromkeys([(6, 8), (5, 10)], "gentle_up_low"))
    for dear in (
        Move(shaft, 12, 24, Motion(38, 55, 128, 128, 0, 15 * rules.PIXEL)),
        Move(nook, 7, 24, Motion(38, 47, -128, 128, -rules.PIXEL, 15 * rules.PIXEL)),
    ):
        assert 0.9 <= share_of_bound(dear) <= 1
    others = [
        *(case.move for case in cases.moves),
        *itertools.islice(random_cases.moves(seed=2), 2000),
    ]
    assert max(map(share_of_bound, others)) <= 1


def test_survey_level(runner):
    costs = []
    for shape in rules.SHAPES:
        runner.load_level(Level((shape,) * COLUMNS * ROWS))
        costs.append((runner.game.call("survey_level").cycles, 0))
    assert_worst("survey_level", costs)


def test_regroup(runner):
    """Every actor has a mask of its own, or all but a few do; and each wants all the others."""
    costs = []
    for masks in range(1, SLOTS + 1):
        runner.place({slot: Actor(0, 0, 1, 1, 0xFF, 1 + slot % masks) for slot in range(SLOTS)})
        costs.append((runner.game.call("regroup").cycles, 0))
    assert_worst("regroup", costs)


def test_ungroup(runner):
    """Every other actor has a chain of its own, which leads only to the one removed."""
    last = SLOTS - 1
    crowd = {slot: Actor(0, 0, 1, 1, 0, 1 + slot) for slot in range(SLOTS)}
    runner.place(crowd | {last: crowd[last]._replace(team=0xFF)})
    assert_worst("ungroup", [(runner.game.call("ungroup", x=last).cycles, 0)])


@pytest.mark.parametrize("routine", rules.PAIR_ROUTINES)
def test_pair_routine(runner, routine):
    """Every pair hits, with each box starting before the one that it is compared with, or after."""
    costs = []
    for corner in (lambda slot: 50, lambda slot: 50 + slot // 2, lambda slot: 50 - slot // 2):
        runner.place(
            {slot: Actor(corner(slot), corner(slot), 24, 24, 1, 1) for slot in range(SLOTS)}
        )
        costs.append(split(runner, "on_hit", lambda: runner.game.call(routine).cycles))
    assert_worst(routine, costs)
