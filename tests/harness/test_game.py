import copy
import pickle

import construct
import pytest

from emu import Button, CycleLimitError
from harness import Game, HarnessError
from tests.harness import toy
from tests.harness.kit import put


@pytest.fixture
def game(toy_folder):
    game = Game.open("game.nes", "layout.toml", video=False)
    game.run_until("update_done")
    return game


def test_variables_by_layout_or_by_symbol(game):
    assert (game["lives"], game["score"], game["boots"]) == (3, 1, 1)
    game["score"] = 0x1234
    assert game.console.memory[0x11:0x13] == game.read("score") == b"\x34\x12"


def test_a_scenario(game):
    actors = game.table("actors")
    assert actors.live_slots() == [0, 3]
    assert actors.read(3) == {"kind": 2, "x": 0, "vx": -128, "team": 0}
    player = actors[0]
    player.x = 100
    game.console.set_buttons(Button.RIGHT | Button.A)
    game.console.run_frames(11)  # the rest of this frame, and ten updates
    assert (player.kind.name, player.x) == ("player", 110)
    assert actors.live_slots() == [0]


def test_writing_slots_and_columns(game):
    actors = game.table("actors")
    actors.write(1, kind="enemy", team="hero|foe")
    actors.write_column("vx", [1, -2, 300, -400])
    assert actors.column("team") == [0, 5, 0, 0]
    assert [actor.vx for actor in actors] == [1, -2, 300, -400]


def test_a_board_with_no_ram_is_not_read_as_if_it_had_some(toy_folder):
    toy.remove_cartridge_ram(toy_folder)
    game = Game.open("game.nes", "layout.toml")
    for use in (lambda: game.read("level"), lambda: game.write("level", b"1")):
        with pytest.raises(HarnessError, match=r"level: \$6000 is cartridge RAM"):
            use()
    with pytest.raises(HarnessError, match=r"saved\.toml: first: \$6000 is cartridge RAM"):
        Game.open("game.nes", put(toy_folder / "saved.toml", toy.CARTRIDGE_LAYOUT))


def test_cartridge_ram(game):
    game.write("level", b"12345678")
    assert game.console.memory[0x6000:0x6008] == b"12345678"


def test_call_gives_registers_and_exact_cycles(game):
    game.table("actors")[2].x = 255
    result = game.call("move", x=2)
    assert (result.registers.a, result.registers.carry) == (0, True)
    assert result.cycles == 6 + 2 + 4 + 2 + 5 + 6  # jsr clc lda adc sta rts
    assert game.table("actors")[2].x == 0


def test_every_wait_has_a_limit(game):
    with pytest.raises(CycleLimitError, match="main::loop did not return in 500 cycles"):
        game.call("main::loop", max_cycles=500)
    with pytest.raises(CycleLimitError, match="move was not reached in 500 cycles"):
        game.run_until("move", max_cycles=500)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda game: game["livse"], "did you mean 'lives'"),
        (lambda game: game["actor_xx"], "did you mean 'actor_x'"),
        (lambda game: game["level"], "it is an array"),
        (lambda game: game.table("actor"), "did you mean 'actors'"),
        (lambda game: game.table("actors")[0].knid, "did you mean 'kind'"),
        (lambda game: setattr(game.table("actors")[0], "xx", 1), "did you mean 'x'"),
        (lambda game: game.table("actors")[4], "no slot 4"),
        (lambda game: game.call("mvoe"), "did you mean 'move'"),
        (lambda game: game.read("unsized"), "has no size"),
        (lambda game: game.write("level", bytes(9)), "9 bytes do not fit"),
        (lambda game: game.write("move", b"\0"), "not in RAM"),
    ],
)
def test_a_mistake_fails_at_once(game, mistake, message):
    with pytest.raises(HarnessError, match=message):
        mistake(game)


def test_the_layouts_construct_gives_what_the_game_gives(game):
    game.table("actors").write(1, kind="enemy", team="hero|foe", vx=-300)
    ram = game.layout.struct.parse(game.console.memory[0:0x8000])
    assert isinstance(game.layout.struct, construct.Construct)
    assert (ram.lives, ram.score) == (game["lives"], game["score"]) == (3, 1)
    assert (ram.actors.vx[1], ram.actors.kind[1].name, ram.actors.team[1].name) == (
        -300,
        "enemy",
        "hero|foe",
    )
    for field in game.layout.tables["actors"].fields:
        assert ram.actors[field] == game.table("actors").column(field)


def test_a_structure_of_the_users_own(game):
    own = construct.Struct(
        "lives" / construct.Byte,
        "boots" / construct.Pointer(0x22, construct.Byte),
        "score" / construct.Int16ul,
    )
    assert game.parse(own, "lives") == {"lives": 3, "boots": 1, "score": 1}
    assert game.parse(construct.Bytes(1), "move") == b"\x18", "in ROM too"
    for wrong in (construct.Const(b"\7"), construct.Bytes(0x10000)):
        with pytest.raises(HarnessError, match=r"^lives: "):
            game.parse(wrong, "lives")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_game_copies(game, duplicate):
    other = duplicate(game)
    other["lives"] = 1
    assert (game["lives"], other["lives"], other.table("actors")[0].x) == (3, 1, 40)
