"""The rooms, and getting through them."""

from itertools import groupby, pairwise
from pathlib import Path

import pytest

from emu import Button
from harness.lab import rules
from harness.lab.inspector import Inspector, open_lab
from harness.lab.updates import watching
from harness.lab.workloads import enter_crowd
from harness.movies import load_movie
from tests.harness.kit import play

ROOMS = 4
NAMETABLE = 0x2000
TILE_BYTES = 16


@pytest.fixture(params=range(ROOMS))
def entered(request):
    """The game with a room just loaded, reached by Select with Up held."""
    game = open_lab()
    game.run_until("read_pad")
    for _ in range(request.param):
        for buttons in (Button(0), Button.UP | Button.SELECT):
            game.console.set_buttons(buttons)
            game.run_until("read_pad")
    assert (game["room"], game["mover"].name) == (request.param, "edge")
    return game


def test_terrain_is_drawn_on_exactly_its_solid_pixels(entered):
    level, ppu = Inspector(entered).level(), entered.console.ppu_memory
    assert len(set(level.tiles)) > 8
    for index, shape in enumerate(level.tiles):
        if shape != "empty":
            start = ppu[NAMETABLE + index] * TILE_BYTES
            low, high = ppu[start : start + 8], ppu[start + 8 : start + TILE_BYTES]
            assert bytes(a | b for a, b in zip(low, high, strict=True)) == rules.SHAPES[shape]


def test_everyone_starts_free_and_nobody_touches_the_player(entered):
    inspector = Inspector(entered)
    player, *others = inspector.crowd().values()
    assert not any(inspector.level().solid(*actor[:4]) for actor in (player, *others))
    assert not any(rules.overlap(player, other) for other in others)


def test_the_crowd_has_32_actors_and_24_walk_slopes_under_gravity():
    game = enter_crowd("edge", "grouped", bump=False)
    with watching(game) as updates:
        game.console.run_frames(120)
    assert all(len(update.kinds) == 32 for update in updates)
    slimes = [slot for slot, kind in updates[0].kinds.items() if kind == "enemy_d"]
    assert len(slimes) == 24
    for slot in slimes:
        assert all(update.starts[slot].vx and update.starts[slot].vy > 0 for update in updates)
        assert len({update.ends[slot].y for update in updates}) > 2, slot


@pytest.mark.parametrize("bump", [False, True])
def test_the_crowd_plays_with_no_lag_frame_on_edge_and_grouped(bump):
    game = enter_crowd("edge", "grouped", bump)
    game.console.run_frames(1)
    with game.console.record_visits([game.symbols.value("update")]) as updates:
        game.console.run_frames(2000)
    assert len(updates) == 2000


def test_the_game_can_be_won_with_no_lag_frame_in_any_room():
    """The movie switches bumping on before it enters the crowd."""
    game = open_lab()
    seen = []

    def look():
        seen.append((game["room"], game.console.frame, game["keys"], game["room_keys"]))

    with game.console.hook(game.symbols.value("update::done"), look):
        list(play(load_movie(Path(__file__).with_name("playthrough.fm2")), game.console))
    stays = [list(stay) for _, stay in groupby(seen, key=lambda sample: sample[0])]
    assert [stay[0][0] for stay in stays] == [*range(ROOMS), 0]
    for stay in stays[:ROOMS]:
        assert stay[-1][2] == stay[-1][3] > 0
        assert [(a, b) for a, b in pairwise(stay) if b[1] != a[1] + 1] == []
