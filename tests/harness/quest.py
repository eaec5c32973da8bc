"""A suite for games/quest.s, in the current folder."""

import json
from pathlib import Path

from tests.harness import built
from tests.harness.kit import fm2, put

MAIN, IN_NMI, TWICE, NEVER = range(4)
LAYOUT = """format = 1
sample_at = ["title::done", "play::done"]
[variables]
room = "room"
seed = "seed"
player_x = "player_x"
player_y = "player_y"
jumps = "jumps"
enemy_x = "enemy_x"
"""
TOLERANT = 'replay = { timing = "tolerant", pin = ["frames"] }\n'
# A is pressed anew in every other frame, so a fade that takes one read too many loses a jump.
ROWS = [*[""] * 10, "T", *["RA", "R"] * 100]


def settings(text):
    put(Path("suite.toml"), f"format = 1\n{text}")


def record(command, text=TOLERANT, *, rows=ROWS, layout=LAYOUT, header="", **constants):
    built.quest(**constants)
    settings(text)
    put(Path("layout.toml"), layout)
    put(Path("win.fm2"), fm2(*rows, header=header))
    ran = command("regress", ".", "--update")
    assert (ran.status, ran.err) == (0, "")


def result(command, *options):
    return json.loads(command("regress", ".", "--json", *options).out)["results"][0]
