"""Defines the casts, moves and room that the routines are timed on."""

from typing import NamedTuple

from emu import Button
from harness.game.game import Game
from harness.lab import rules
from harness.lab.inspector import open_lab
from harness.lab.rules import PIXEL, Level, Motion


class Cast(NamedTuple):
    name: str
    kinds: list[str]
    bump: bool
    box_tests: int
    """That `masked` makes."""


_ENEMIES = ["enemy_a", "enemy_b", "enemy_c"]
_TEN_KEYS = ["player", *["key"] * 10, *_ENEMIES]
_FOUR_ENEMIES = ["player", *["key"] * 7, *["health"] * 2, "enemy_a", *_ENEMIES]
CAST_PAIRS = 91
CASTS = (  # the first gives a pair routine's figure in `cycles`
    Cast("10 keys, 3 enemies", _TEN_KEYS, False, 13),
    Cast("10 keys, 3 bumping", _TEN_KEYS, True, 16),
    Cast("9 pickups, 4 enemies", _FOUR_ENEMIES, False, 13),
    Cast("9 pickups, 4 bumping", _FOUR_ENEMIES, True, 19),
)

# An 8 x 16 box over a floor whose top is at y = 160, with the probes that each mover makes.
FLOOR = Level(("empty",) * 20 * rules.COLUMNS + ("full",) * 10 * rules.COLUMNS)
SAMPLE_MOVES = (
    ("fall 10 px, clear", Motion(100, 60, vy=10 * PIXEL), {"step": 10, "sweep": 1}),
    ("fall 10 px, land after 9", Motion(100, 135, vy=10 * PIXEL), {"step": 10, "sweep": 11}),
    ("walk 3 px", Motion(100, 144, vx=3 * PIXEL), {"step": 12, "sweep": 6}),
    ("drift 3 px in the air", Motion(100, 60, vx=3 * PIXEL), {"step": 15, "sweep": 9}),
)
STANDING = Motion(100, 144, vy=PIXEL)


def enter_crowd(mover: str, pair_routine: str, bump: bool) -> Game:
    """Returns the game just after the crowd room's first update."""
    game = open_lab()
    game.run_until("update::done")
    game["mover"], game["pair_routine"], game["enemies_bump"] = mover, pair_routine, int(bump)
    while not all(game.read("actor_kind")):
        game.console.set_buttons(Button.UP | Button.SELECT)
        game.run_until("next_room")
        game.console.set_buttons(Button(0))
        game.run_until("check_room")
    return game
