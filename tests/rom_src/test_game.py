"""The game around the routines."""

import pytest

from emu import Button, Console, PowerOn
from harness import Game
from harness.lab import ROM, SUITE, rules
from harness.lab.runner import RoutineRunner
from harness.lab.workloads import enter_crowd

NAMETABLE = 0x2000


def started(**settings):
    game = Game.open(ROM, SUITE / "layout.toml", **settings)
    game.console.run_frames(10)
    return game


def tap(game, button):
    for buttons in (button, Button(0)):
        game.console.set_buttons(buttons)
        game.console.run_frames(2)


def status_line(game, below=0):
    """Read from the screen, with a heart as * and a lost one as -."""
    tile = game.symbols.value
    characters = {tile("TILE_BLANK"): " ", tile("TILE_SLASH"): "/", tile("TILE_COLON"): ":"}
    characters |= {tile("TILE_HEART"): "*", tile("TILE_HEART_LOST"): "-"}
    characters |= {tile("TILE_DIGITS") + n: str(n) for n in range(10)}
    characters |= {tile("TILE_LETTERS") + n: chr(ord("A") + n) for n in range(26)}
    start = NAMETABLE + (tile("HUD_ROW") + below) * rules.COLUMNS
    row = game.console.ppu_memory[start : start + rules.COLUMNS]
    return "".join(characters[code] for code in row).split()


def huddle(*kinds, bump=False):
    """The game's own actors, all on one spot."""
    runner = RoutineRunner()
    runner.spawn(kinds, bump)
    for slot in range(len(kinds)):
        runner.actors.write(slot, x=100, y=60)
    return runner


def test_buttons_switch_the_options_and_the_screen_names_them():
    game = started()
    assert status_line(game) == ["***--", "00/07", "EDGE", "GROUPED", "OFF"]
    tap(game, Button.SELECT)
    assert status_line(game)[2:] == ["SWEEP", "GROUPED", "OFF"]
    tap(game, Button.START | Button.B)
    assert status_line(game)[2:] == ["SWEEP", "MASKED", "ON"]
    tap(game, Button.B | Button.SELECT)
    assert status_line(game)[2:] == ["STEP", "NAIVE", "ON"]
    tap(game, Button.START | Button.B | Button.SELECT)
    assert status_line(game)[2:] == ["EDGE", "GROUPED", "OFF"]


def test_the_status_line_follows_keys_and_health():
    game = started()
    game["keys"], game["room_keys"], game["health"] = 9, 21, 1
    game.table("actors").write(1, x=16, y=180)
    game.console.run_frames(3)
    assert status_line(game)[:2] == ["*----", "10/21"]


@pytest.mark.parametrize("ram", ["ones", "fceux", "random"])
def test_what_ram_holds_at_power_on_makes_no_difference(ram):
    def play(power_on):
        game = Game.open(ROM, power_on=power_on)
        if power_on.ram != "zeros":  # whether or not the console fills cartridge RAM too
            game.write("level_map", b"\xa5" * len(game.read("level_map")))
        game.console.set_buttons(Button.RIGHT)
        game.console.run_frames(90)
        return game.console.memory[:0x800], game.read("level_map"), game.console.screen.tobytes()

    assert play(PowerOn(ram=ram)) == play(PowerOn(ram="zeros"))


@pytest.mark.parametrize("routine", rules.PAIR_ROUTINES)
def test_a_key_removed_in_mid_pass_stays_to_its_end_and_is_collected_once(routine):
    runner = huddle("player", "key", "player")
    seen, _ = runner.run_pass(routine)
    assert seen.hits == [(0, 1), (1, 2)]
    assert runner.game["keys"] == 1
    assert runner.inspector.kinds() == {0: "player", 1: "key", 2: "player"}
    runner.game.call("remove_marked")
    assert runner.inspector.kinds() == {0: "player", 2: "player"}
    assert runner.run_pass(routine)[0].hits == []


def test_no_handler_changes_a_box_team_or_mask():
    runner = huddle(*rules.TEAMS, bump=True)
    runner.game["health"] = 1
    before = runner.inspector.crowd()
    seen, _ = runner.run_pass("masked")
    assert len(seen.hits) == 6 + 6
    assert runner.inspector.crowd() == before


def test_several_enemies_at_once_cost_one_health():
    runner = huddle("player", "enemy_a", "enemy_b", "enemy_c")
    runner.run_pass("masked")
    assert runner.game["health"] == 2


def test_a_heart_that_would_overfill_health_is_left():
    runner = huddle("player", "health", "health", "health")
    runner.game.call("update")
    assert runner.game["health"] == 5
    assert runner.inspector.kinds() == {0: "player", 3: "health"}


def test_enemies_on_the_same_spot_part():
    runner = huddle("enemy_a", "enemy_a", bump=True)
    runner.run_pass("masked")
    assert runner.actors[0].vx == -runner.actors[1].vx < 0


def test_losing_the_last_health_starts_the_room_again():
    game = started()
    actors = game.table("actors")
    home = actors[0].x, actors[0].y
    game["health"] = 1
    actors.write(0, x=actors[10].x, y=actors[10].y - 6)
    game.console.run_frames(2)
    assert (game["health"], actors[0].kind.name) == (0, "none")
    game.console.run_frames(70)
    assert (game["health"], actors[0].kind.name, actors[0].x, actors[0].y) == (3, "player", *home)


def test_the_screen_gives_the_goal_and_says_lag_only_while_frames_are_late():
    assert status_line(started(), below=1) == ["MEADOW:", "FIND", "EVERY", "KEY"]
    game = enter_crowd("step", "naive", bump=False)
    game.console.run_frames(10)
    assert status_line(game, below=1)[0] == "LAG"
    tap(game, Button.SELECT | Button.B)
    game.console.run_frames(30)
    assert status_line(game, below=1)[0] == "CROWD:"


def test_the_bar_is_drawn_when_the_work_ends_and_so_is_lower_for_slower_routines():
    def bar(pair_routine):
        game = started()
        game["pair_routine"] = pair_routine
        game.run_until("update")
        game.run_until("show_frame")
        line, _ = game.console.ppu_position
        game.console.run_frames(1)
        screen = game.console.screen
        grey = (screen.min(axis=2) == screen.max(axis=2)) & screen.any(axis=2)
        (lines,) = grey.all(axis=1).nonzero()
        assert {line + 1} <= set(lines) <= {line, line + 1, line + 2}
        return line

    assert bar("grouped") + 10 < bar("masked") < bar("naive")


def test_each_effect_has_a_sound_of_its_own_that_ends():
    game = Game(Console(ROM, video=False, audio=True), started().symbols)
    console, heard = game.console, set()

    def loudness(frames):
        console.run_frames(frames)
        sound = console.take_audio().astype(int)
        return sound.max() - sound.min(), sound.tobytes()

    loudness(20)
    quiet = console.save_state()
    for code in game.symbols.enum("Sound").values():
        console.load_state(quiet)
        game.call("play_sound", a=code)
        swing, sound = loudness(50)
        assert swing > 1000
        assert loudness(5)[0] < 10
        heard.add(sound)
    assert len(heard) == 6


@pytest.mark.parametrize(
    ("kind", "keys_left", "sound"),
    [("key", 2, "key"), ("key", 1, "clear"), ("health", 1, "heart"), ("enemy_d", 1, "hurt")],
)
def test_meeting_something_plays_its_sound(kind, keys_left, sound):
    game = huddle("player", kind).game
    game["room_keys"] = keys_left
    with game.console.record_visits([game.symbols.value("play_sound")]) as visits:
        game.call("grouped")
    assert [visit.a for visit in visits] == [game.symbols.enum("Sound")[sound]]
