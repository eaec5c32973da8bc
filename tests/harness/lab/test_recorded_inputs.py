"""Each recorded input shows what its name says. A golden alone would not notice if it stopped."""

from functools import cache
from itertools import pairwise, product

import pytest

from emu import Console, PowerOn
from harness.lab import ROM, SUITE, rules
from harness.lab.inspector import open_lab
from harness.lab.rules import MAX_SPEED, PIXEL
from harness.lab.updates import watching
from harness.movies import load_movie
from tests.harness.kit import play

NAMES = sorted(path.stem for path in SUITE.glob("*.fm2"))
PLAYER = 0


@cache
def played(name):
    game = open_lab()
    with watching(game) as updates:
        list(play(load_movie(SUITE / f"{name}.fm2"), game.console))
    return updates


def touching(update, kind):
    """The slots of a kind whose boxes share a pixel with the player's."""
    return [
        slot
        for slot, actor in update.crowd.items()
        if update.kinds[slot].startswith(kind) and rules.overlap(actor, update.crowd[PLAYER])
    ]


def travel(update):
    start, end = update.starts[PLAYER], update.ends[PLAYER]
    return end.x - start.x, end.y - start.y


def stands(update):
    x, y, w, h, *_ = update.crowd[PLAYER]
    return update.level.solid(x, y + 1, w, h)


def beetles(name):
    """The two beetles' slots, and the updates in which they overlap."""
    updates = played(name)
    a, b = (slot for slot, kind in updates[0].kinds.items() if kind == "enemy_a")
    assert updates[0].ends[a].x < updates[0].ends[b].x
    return a, b, [update for update in updates if rules.overlap(update.crowd[a], update.crowd[b])]


def test_collecting_keys():
    updates = played("collecting-keys")
    for before, update, after in zip(updates, updates[1:], updates[2:], strict=False):
        keys = touching(update, "key")
        assert update.keys == before.keys + len(keys)
        assert not after.kinds.keys() & keys
    assert updates[-1].keys == 3


def test_being_hurt():
    updates = played("being-hurt")
    hurts = [index for index, (a, b) in enumerate(pairwise(updates), 1) if b.health < a.health]
    assert len(hurts) == 2
    for index in hurts:
        assert touching(updates[index], "enemy")
        assert updates[index].health == updates[index - 1].health - 1
        assert updates[index + 1].starts[PLAYER].vy < 0  # thrown back
    safe = updates[hurts[0] + 1 : hurts[0] + 90]
    assert any(touching(update, "enemy") for update in safe)
    assert hurts[1] - hurts[0] >= 90


def test_enemies_passing_through():
    a, b, overlaps = beetles("enemies-passing-through")
    assert len(overlaps) > 10
    for update in overlaps:
        assert not update.bump
        assert (a, b) in update.seen.pairs
        assert (a, b) not in update.seen.box_tests
        assert update.ends[a].vx > 0 > update.ends[b].vx
    assert overlaps[-1].ends[a].x > overlaps[-1].ends[b].x


def test_enemies_bumping():
    a, b, overlaps = beetles("enemies-bumping")
    assert all(update.bump and (a, b) in update.seen.hits for update in overlaps)
    assert overlaps[0].ends[a].vx > 0 > overlaps[0].ends[b].vx
    later = [update for update in played("enemies-bumping") if update.frame > overlaps[0].frame]
    assert later[0].starts[a].vx < 0 < later[0].starts[b].vx
    assert all(update.ends[a].x < update.ends[b].x for update in later)


@pytest.mark.parametrize("mover", ["step", "sweep"])
def test_slopes_both_ways(mover):
    walk = [update for update in played(f"slopes-both-ways-{mover}") if travel(update)[0]]
    assert all(update.mover == mover and stands(update) for update in walk)
    assert all(update.ends[PLAYER].vx for update in walk)  # no slope was taken for a wall
    # Two pixels across with two or one up or down: the steep slope and the gentle one.
    assert {travel(update) for update in walk} >= {(2, -2), (2, 1), (-2, -1), (-2, 2)}


def test_jumping_off_a_down_slope():
    updates = played("jumping-off-a-down-slope")
    before, jump = next(pair for pair in pairwise(updates) if pair[1].starts[PLAYER].vy < 0)
    assert stands(before)
    assert not stands(jump)
    move = jump.move(PLAYER)
    walked_on = rules.sweep(move._replace(start=move.start._replace(vy=0))).end
    assert walked_on.y > move.start.y
    # The slope took nothing from the jump.
    rise, _ = rules.take_pixels(move.start.vy, move.start.sy)
    assert (jump.mover, travel(jump)[1]) == ("sweep", rise)


def test_fast_fall_on_to_a_thin_floor():
    landings = [
        update
        for update in played("fast-fall-on-to-a-thin-floor")
        if update.starts[PLAYER].vy == MAX_SPEED and update.ends[PLAYER].vy == 0
    ]
    assert [update.mover for update in landings] == ["sweep", "step"]
    for update in landings:
        x, y, w, h, *_ = update.crowd[PLAYER]
        assert stands(update)
        assert not update.level.solid(x, y + h + 1, w, 1)  # the floor is one pixel thick
        # A mover that looked only where it was going would have passed clean through.
        assert not update.level.solid(x, update.starts[PLAYER].y + 16, w, h)


def test_sub_pixel_creep():
    creep = [update for update in played("sub-pixel-creep") if update.starts[PLAYER].vx]
    assert {update.starts[PLAYER].vx for update in creep} == {PIXEL // 8, -PIXEL // 8}
    for update in creep:
        start, end = update.starts[PLAYER], update.ends[PLAYER]
        assert end.x * PIXEL + end.sx == start.x * PIXEL + start.sx + start.vx
    assert {travel(update)[0] for update in creep} == {-1, 0, 1}
    assert {-128, 128} <= {update.ends[PLAYER].sx for update in creep}


def test_clearing_the_room():
    updates = played("clearing-the-room")
    first, last = updates[0], updates[-1]
    assert max(update.keys for update in updates) == list(first.kinds.values()).count("key")
    assert any(b.health > a.health and touching(b, "health") for a, b in pairwise(updates))
    assert (last.level != first.level, last.keys) == (True, 0)


def test_the_crowd():
    crowded = [update for update in played("the-crowd") if len(update.kinds) == rules.SLOTS]
    assert len(crowded) > 60
    assert {(update.mover, update.pair_routine) for update in crowded} == {("edge", "grouped")}
    assert {len(update.seen.box_tests) for update in crowded} == {31, 31 + 24 * 23 // 2}


@pytest.mark.parametrize("name", NAMES)
def test_no_frame_lags_except_while_a_room_loads(name):
    for before, update in pairwise(played(name)):
        assert update.frame == before.frame + 1 or update.level != before.level


@pytest.mark.parametrize("name", NAMES)
def test_ram_fill_and_alignment_make_no_difference(name):
    """All of the console's RAM but the stack, at the end of every update, and on which frame."""
    symbols, movie = open_lab().symbols, load_movie(SUITE / f"{name}.fm2")

    def states(ram, alignment):
        console = Console(ROM, video=False, power_on=PowerOn(ram, 1, alignment))
        memory, seen = console.memory, []

        def look():
            seen.append((console.frame, memory[:0x100], memory[0x200:0x800]))

        with console.hook(symbols.value("update::done"), look):
            list(play(movie, console))
        return seen

    expected = states("zeros", 0)
    assert len(expected) == len(played(name))
    for ram, alignment in product(("zeros", "ones", "fceux", "random"), range(4)):
        assert states(ram, alignment) == expected, (ram, alignment)
