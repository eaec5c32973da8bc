import json
from pathlib import Path

import pytest

from tests.harness import toy
from tests.harness.kit import edited, fm2, put, sample
from tests.harness.toy import BOOT

pytestmark = pytest.mark.usefixtures("toy_folder")

LAYOUT = ("--layout", "layout.toml")


@pytest.fixture
def trace(command):
    def run(movie, *options, output="out.trace"):
        return command("trace", "game.nes", put(Path("movie.fm2"), movie), "-o", output, *options)

    return run


def lines_from(frame):
    text = Path("out.trace").read_text()
    return text[text.index(f"frame {frame}") :].splitlines()


def test_row_k_is_held_in_frame_k_and_only_changes_are_written(trace):
    assert trace(fm2(*BOOT, "R", "", "A"), *LAYOUT) == (
        0,
        "wrote out.trace: 8 frames (3 lag frames)\n",
        "",
    )
    assert lines_from(2) == [
        "frame 2 lag",
        "frame 3",
        "  lives=3 score=1",
        "  actors[0] kind=player x=40 vx=0 team=0",
        "  actors[3] kind=enemy x=0 vx=-0.5 team=0",
        "frame 4",
        "  score=2",
        "frame 5 Right",
        "  score=3",
        "  actors[0] x=41",
        "frame 6",
        "  score=4",
        "frame 7 A",
        "  score=5",
        "  actors[3] empty",
        "end 8",
    ]


def test_a_lag_frame_shows_no_half_done_update(trace):
    trace(fm2(*BOOT, "RB", ""), *LAYOUT)
    assert lines_from(5)[:-1] == ["frame 5 Right+B lag", "frame 6", "  score=3", "  actors[0] x=41"]


def test_with_no_sample_label_ram_is_read_as_the_frame_ends(trace):
    put(Path("layout.toml"), edited(sample("layout-v1.toml"), 'sample_at = "update_done"', ""))
    trace(fm2(*BOOT, "RB", ""), *LAYOUT)
    assert lines_from(5)[:-1] == ["frame 5 Right+B", "  score=3", "frame 6", "  actors[0] x=41"]


def test_raw_ram_the_second_pad_reset_and_power(trace):
    second_pad = "|0|........|.L....B.||"
    trace(fm2(*BOOT, second_pad, "|1|........|........||", "|2|........|........||"))
    five, six, seven = (" ".join(lines_from(frame)[:2]) for frame in (5, 6, 7))
    assert five.startswith("frame 5 2:Left+B ")
    assert "$0021=$42" in five
    assert six.startswith("frame 6 reset ")
    assert "$0022=$02" in six  # a reset keeps RAM, so this is the second boot
    assert seven.startswith("frame 7 power ")
    assert "$0022=$01" in seven


def test_cartridge_ram_is_traced_too(trace):
    put(Path("layout.toml"), 'format = 1\nvariables.boots = "boots"\ntables.map.fields.t = "level"')
    trace(fm2("", header="RAMInitOption 0\n"), *LAYOUT)
    assert lines_from(0)[1:-1] == [
        "  boots=1",
        *(f"  map[{slot}] t={0 if slot < 4 else 255}" for slot in range(8)),
    ]


def test_the_movie_chooses_the_ram_fill(trace):
    trace(fm2("", header="RAMInitOption 1\n"))
    assert lines_from(0)[1].startswith("  $0000=$FF $0001=$FF")


def test_a_label_never_reached_is_an_error(trace):
    assert "never reached update_done" in trace(fm2("", ""), *LAYOUT).error
    assert not Path("out.trace").exists()


def test_a_game_that_gets_stuck_is_warned_of(trace):
    ran = trace(fm2(*BOOT, *["U"] * 60), *LAYOUT)
    assert ran.status == 0
    assert ran.err == (
        "nes-harness: warning: movie.fm2: the game never reached update_done after frame 4, "
        "so the last 60 frames hold no values\n"
    )


def test_a_crash_names_its_frame_and_keeps_the_old_output(trace):
    put(Path("out.trace"), "old")
    assert "movie.fm2: frame 5: the game crashed" in trace(fm2(*BOOT, "S", "")).error
    assert Path("out.trace").read_text() == "old"


def test_another_roms_movie_is_only_a_note(trace):
    ran = trace(fm2("", header=f"romChecksum 0x{'ab' * 16}\n"))
    assert ran.status == 0
    assert "note: movie.fm2: recorded on another ROM" in ran.err


def test_a_rebuild_is_a_difference_only_where_behaviour_changed(trace, command, toy_folder):
    for speed in (1, 2):
        toy.build(toy_folder, speed)
        trace(fm2(*BOOT), *LAYOUT, output=f"idle{speed}.trace")
        trace(fm2(*BOOT, "R"), *LAYOUT, output=f"walk{speed}.trace")
    assert command("trace-diff", "idle1.trace", "idle2.trace") == (
        0,
        "the same in all 5 frames\n",
        "",
    )
    ran = command("trace-diff", "walk1.trace", "walk2.trace")
    assert ran.status == 1
    assert ran.out.startswith("frame 5, actors[0] (player).x: expected 41, got 42\n")

    ran = command("trace-diff", "walk1.trace", "walk2.trace", "--json")
    assert ran.status == 1
    assert json.loads(ran.out) == {
        "format": 1,
        "status": 1,
        "same": False,
        "differences": [
            {
                "message": "frame 5, actors[0] (player).x: expected 41, got 42",
                "what": "actors[0] (player).x",
                "expected": "41",
                "got": "42",
                "frame": 5,
                "table": "actors",
                "slot": 0,
                "field": "x",
                "update": None,
            }
        ],
        "lead_up": [
            {"first": 0, "last": 4, "buttons": "nothing"},
            {"first": 5, "last": 5, "buttons": "Right"},
        ],
        "frames_compared": 6,
        "frames_different": 1,
        "counts": {"actors.x": 1},
        "notes": ["the ROM is not the same build"],
        "unit": "frame",
        "pinned": [],
        "shifts": {"count": 0, "frames_later": 0, "largest": []},
        "review": {
            "endings": [{"what": "actors[0].x", "before": "41", "after": "42"}],
            "events": [],
            "drifts": [{"what": "actors[0].x", "by": 1, "frame": 5}],
        },
    }


def test_json(trace):
    assert json.loads(trace(fm2(*BOOT), *LAYOUT, "--json").out) == {
        "format": 1,
        "status": 0,
        "output": "out.trace",
        "frames": 5,
        "lag_frames": 3,
        "notes": [],
    }


@pytest.mark.parametrize("output", ["game.nes", "movie.fm2", "layout.toml", "game.dbg"])
def test_output_never_replaces_an_input(trace, output):
    put(Path("movie.fm2"), fm2(*BOOT))
    before = Path(output).read_bytes()
    assert output in trace(fm2(*BOOT), *LAYOUT, output=output).error
    assert Path(output).read_bytes() == before
