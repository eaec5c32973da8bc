"""What the overlays say is checked against RAM, the profiler and the lab's models."""

from pathlib import Path

import numpy as np
import pytest

from emu import Console
from harness.analysis.profile import measure
from harness.game.build import Build
from harness.game.layouts import load_layout
from harness.lab import ROM, SUITE
from harness.movies import load_movie
from harness.overlays import OverlayRenderer
from harness.overlays.canvas import BRIGHT, WRONG, Rectangle
from harness.overlays.teams import COLOURS
from harness.support.errors import HarnessError
from harness.traces import read_trace
from harness.traces.snapshots import TraceSnapshots, apply_changes
from harness.traces.trace import GLOBAL, SlotId
from tests.emu.helpers import RESET_CYCLES
from tests.harness import toy
from tests.harness.kit import edited, enlarged, fm2, play, put, run_of, sample

pytestmark = pytest.mark.usefixtures("toy_folder")

LAB = Build(ROM, SUITE / "layout.toml")
PLAYER = SlotId("actors", 0)


def view_at(build, movie, frame, *overlays, **options):
    view = OverlayRenderer(run_of(build, movie, video=True), **options)
    view.choose(overlays)
    view.run.seek(frame + 1)
    return view


def toy_with(extra, rows=("R", "R")):
    layout = put(Path("layout.toml"), sample("layout-v1.toml") + extra)
    movie = put(Path("m.fm2"), fm2(*toy.BOOT, *rows))
    return view_at(Build(Path("game.nes"), layout), movie, 4 + len(rows), "all")


@pytest.mark.parametrize(
    ("boxes", "owner", "box"),
    [
        ("[boxes.actors]\ny = 100", PLAYER, (42, 100, 8, 8)),
        ('[boxes.actors]\nx = "x-lives*2+1"\ny = "-4"\nh = "SLOTS * 5"', PLAYER, (37, -4, 8, 20)),
        ('[boxes.actors]\nx = "x / 16"\ny = "vx"\nw = 0', SlotId("actors", 3), (0, -1, 1, 8)),
        (
            '[boxes.heart]\nx = "lives * 8"\ny = 4\nteam = "lives"',
            SlotId("heart", 0),
            (24, 4, 8, 8),
        ),
    ],
)
def test_a_box_is_a_sum_of_fields_variables_and_constants(boxes, owner, box):
    view = toy_with(boxes)
    assert view.latest.read().boxes[owner] == box
    assert view.paint(2).image.height == 480


def test_fields_with_the_usual_names_need_no_rule():
    layout = """format = 1
    variables = { PlayerX = "lives", PlayerY = "lives", speed_x = "lives", speed_y = "lives" }
    tables.shots.fields = { pos_x = "actor_x", pos_y = "actor_kind", width = "actor_x" }
    tables.lanes.fields = { x = "actor_x" }
    tables.kinds.fields = { x = "actor_x", y = { symbol = "actor_kind", enum = "Kind" } }
    """
    rules = load_layout(put(Path("l.toml"), layout), Build(Path("game.nes")).symbols).boxes
    assert rules.keys() == {"shots", "player"}
    assert (rules["shots"].w.text, rules["shots"].h.text) == ("width", "8")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("w = 8", "boxes.actors: the key 'y' is missing"),
        ('y = "livs"', "boxes.actors.y: unknown field, variable or constant 'livs'; did you"),
        ('y = "actor_x"', "boxes.actors.y: unknown field, variable or constant 'actor_x'"),
        ('y = "kind"', "boxes.actors.y: kind is an enum or flags, not a number"),
        ('y = "x 4"', "boxes.actors.y: 'x 4' is not an expression"),
        ('y = "x / 0"', "boxes.actors.y: it divides by zero"),
        ('y = ""', "boxes.actors.y: '' is not an expression"),
        (f'y = "{"9" * 400}"', "is too large"),
        ("y = 1.5", "boxes.actors.y: must be"),
        ('y = 1\nteam = "side"', "boxes.actors.team: unknown field or variable 'side'"),
        ("y = 1\nwidth = 2", "boxes.actors: unknown key 'width'"),
    ],
)
def test_a_bad_rule_names_its_place(rule, cause):
    with pytest.raises(HarnessError) as raised:
        toy_with(f"[boxes.actors]\n{rule}")
    assert cause in str(raised.value)


def test_a_box_of_any_size_or_place_can_be_drawn():
    view = toy_with('[boxes.actors]\nx = "x * 999999999"\ny = -99999\nw = 9999999\nh = 9999999')
    view.paint(3)
    assert not view.latest.read().boxes[PLAYER].on_screen
    assert view.latest.read().boxes[SlotId("actors", 3)].on_screen


def test_boxes_have_their_teams_colours_and_lie_on_their_actors():
    movie = SUITE / "fast-fall-on-to-a-thin-floor.fm2"
    scenes = TraceSnapshots(movie.with_suffix(".trace"))
    frame = next(n for n in range(20, 140) if float(scenes.at(n)[PLAYER]["vy"]) == 16)
    view = view_at(LAB, movie, frame, "boxes")
    painted, marked = np.asarray(view.paint(1).image), np.zeros((240, 256), bool)
    teams = ["PLAYER", "PICKUP", "ENEMY"]
    for owner, values in scenes.at(frame).items():
        if owner != GLOBAL:
            x, y, w, h = (int(values[name]) for name in "xywh")
            colour = COLOURS[teams.index(values["team"])]
            assert (painted[y : y + h, x : x + w] == colour).all(axis=2).sum() >= w + h
            marked[y : y + h, x : x + w] = True
    # The sprites of this update are in the next picture, 16 pixels from those of this one.
    following = np.asarray(view_at(LAB, movie, frame + 1).paint(1).image)
    assert np.array_equal(painted[~marked], following[~marked])


def test_with_no_overlay_the_picture_is_the_consoles():
    console, movie = Console(ROM), load_movie(SUITE / "the-crowd.fm2")
    for _ in play(movie, console):
        pass
    painted = view_at(LAB, movie.path, len(movie.rows) - 1).paint(3).image
    assert np.array_equal(painted, enlarged(console.screen, 3))


def test_overlays_do_not_change_the_run_and_agree_with_the_golden():
    movie = load_movie(SUITE / "the-crowd.fm2")
    bare, run = Console(ROM), run_of(LAB, movie.path, video=True)
    view = OverlayRenderer(run, golden=TraceSnapshots(movie.path.with_suffix(".trace")))
    view.choose(["all"])
    compared = 0
    for _ in zip(play(movie, bare), run.frames(), strict=True):
        view.paint(1)
        assert (view.latest.read().differences, view.latest.read().wrong_boxes) == ([], {})
        compared += view.latest.read().expected is not None
        assert run.console.save_state() == bare.save_state()
    assert compared > len(movie.rows) - 10


def test_the_goldens_box_is_drawn_over_the_actual_one(command, toy_folder):
    toy.add_boxes(toy_folder)
    movie = put(Path("m.fm2"), fm2(*toy.BOOT, "R"))
    command("regress", ".", "--update")
    toy.build(toy_folder, speed=50)
    toy.add_boxes(toy_folder)
    build, golden = Build(Path("game.nes"), Path("layout.toml")), TraceSnapshots(Path("m.trace"))
    view = view_at(build, movie, 5, "boxes", "expected", golden=golden)
    sight, painted = view.latest.read(), np.asarray(view.paint(1).image)
    assert list(map(str, sight.differences)) == [
        "frame 5, actors[0] (player).x: expected 41, got 90"
    ]
    assert sight.wrong_boxes == {PLAYER: Rectangle(90, 100, 10, 20)}
    assert tuple(painted[100, 41]) == WRONG
    assert tuple(painted[100, 90]) in COLOURS
    assert tuple(painted[100, 0]) == BRIGHT, "the enemy is where it should be"


@pytest.mark.filterwarnings("ignore:a box of actors is not drawn")
def test_a_golden_with_other_fields_or_odd_values_is_still_shown(command, toy_folder):
    toy.add_boxes(toy_folder)
    movie = put(Path("m.fm2"), fm2(*toy.BOOT, "R"))
    command("regress", ".", "--update")
    put(Path("m.trace"), edited(Path("m.trace").read_text(), "x=41", "x=nan"))
    for layout in (Path("layout.toml"), None):
        golden = TraceSnapshots(Path("m.trace"))
        view = view_at(Build(Path("game.nes"), layout), movie, 5, "all", golden=golden)
        view.paint(2)
        assert PLAYER not in view.latest.read().expected_boxes


def test_any_frame_of_a_trace_in_any_order(monkeypatch):
    monkeypatch.setattr("harness.traces.snapshots.STRETCHES_KEPT", 2)
    path, scene, in_order = SUITE / "clearing-the-room.trace", {GLOBAL: {}}, []
    for frame in read_trace(path).frames:
        apply_changes(frame.changes, scene)
        in_order.append({owner: dict(values) for owner, values in scene.items()})
    scenes = TraceSnapshots(path)
    for frame in (300, 299, 240, 239, 0, 59, 60, len(in_order) - 1, 500, 10):
        assert scenes.at(frame) == in_order[frame]
    assert scenes.at(len(in_order)) is None


def test_cycles_are_those_that_the_profiler_counts():
    movie = SUITE / "slopes-both-ways-step.fm2"
    view = OverlayRenderer(run_of(LAB, movie))
    view.choose(["cycles"])
    cycles = [view.overlays["cycles"].latest for _ in view.run.frames()]
    profiler, measured = measure(run_of(LAB, movie))
    in_play = cycles[-measured.frames_in_play :]
    assert (max(in_play), sum(in_play)) == (measured.busiest.cycles, measured.cycles_in_play)
    assert sum(cycles) + RESET_CYCLES == profiler.by_path.total()


def test_the_table_shows_a_change_in_any_field():
    view = view_at(LAB, SUITE / "collecting-keys.fm2", 20, "table")
    view.choose(["table"])  # it then reads RAM as it stands
    for column in LAB.layout.columns:
        before = np.asarray(view.paint(2).image)[:, 512:]
        view.run.console.memory[column.planes[-1]] ^= 2
        assert not np.array_equal(np.asarray(view.paint(2).image)[:, 512:], before), column.name


def test_a_table_too_large_for_the_panel_is_cut_short():
    fields = "".join(f'"ein_sehr_großes_feld_{n}" = "actor_x"\n' for n in range(30))
    view = toy_with("".join(f"[tables.t{n}.fields]\n{fields}" for n in range(12)))
    assert view.paint(1).image.size == (256 + view.panel_width, 240)
    assert view.panel_width < 800
