import pytest

from harness.traces import diff_traces, read_trace
from harness.traces.report import describe
from tests.harness.kit import SAMPLES, edited, put, sample

GOLDEN = SAMPLES / "frozen-v1.trace"
RAW = SAMPLES / "frozen-raw-v1.trace"


@pytest.fixture
def changed(tmp_path):
    def change(*edits, original=GOLDEN):
        text = sample(original.name)
        for old, new in edits:
            text = edited(text, old, new)
        return put(tmp_path / "changed.trace", text)

    return change


def report(expected, got):
    return describe(diff_traces(read_trace(expected), read_trace(got)))


def test_the_whole_report(changed):
    got = changed(("x=141", "x=142 vx=1"), ("score=300", "score=200"), ("sha256:0", "sha256:1"))
    assert report(GOLDEN, got) == [
        "frame 3, actors[3] (enemy).x: expected 141, got 142",
        "  buttons that led there:",
        "    frames 0-1         nothing",
        "    frames 2-3         Right+A",
        "  also frame 3, actors[3] (enemy).vx: expected -0.00390625, got 1",
        "  in all, 9 differences in 4 of 7 frames: actors.x (3), actors.vx (3), score (3)",
        "  before and after:",
        "    ends: score 300 -> 200",
        "    1 variable ends the same",
        "    went: score=300, which was in frame 4",
        "    came: score=200, in frame 4",
        "    drifts: actors[3].vx by +1.00391 at most, in frame 3",
        "    drifts: actors[3].x by +1 at most, in frame 3",
        "  note: the ROM is not the same build",
    ]


@pytest.mark.parametrize(
    "edit",
    [
        ("sha256:0", "sha256:1"),
        ("frozen.fm2", "other.fm2"),
        ("ram=zeros", "ram=ones"),
        ("sample-at update_done\n", ""),
        ("kind x vx team", "team vx x kind"),
        ("actors[3] x=141", "actors[3] x=141 kind=enemy"),
    ],
)
def test_not_a_difference(changed, edit):
    assert report(GOLDEN, changed(edit)) == ["the same in all 7 frames"]


@pytest.mark.parametrize(
    ("edits", "first_line"),
    [
        ([("lives=3", "lives=2")], "frame 1, lives: expected 3, got 2"),
        ([("lives=3 ", "")], "frame 1, lives: expected 3, got no value"),
        ([("  actors[0] x=42\n", "")], "frame 3, actors[0] (player).x: expected 42, got 41"),
        (
            [("vx=1.25", "vx=1.25390625")],
            "frame 2, actors[0] (player).vx: expected 1.25, got 1.25390625",
        ),
        (
            [("  actors[3] empty\n", "")],
            "frame 6, actors[3] (enemy): expected an empty slot, got a live slot",
        ),
        (
            [("actors[3] x=141", "actors[3] empty")],
            "frame 3, actors[3] (enemy): expected a live slot, got an empty slot",
        ),
        (
            [("frame 6\n  actors[3] empty\nend 7", "end 6")],
            "frame 6, length: expected 7 frames, got 6 frames",
        ),
        ([("end 7", "frame 7\nend 8")], "frame 7, length: expected 7 frames, got 8 frames"),
        ([("frame 0 lag", "frame 0")], "frame 0, lag: expected a lag frame, got a finished update"),
        ([("frame 6", "frame 6 B")], "frame 6, buttons: expected nothing, got B"),
        ([("lives=3 ", ""), ("lives ", "")], "lives: expected this field, got no such field"),
        ([("vx team", "vx team y")], "actors.y: expected no such field, got this field"),
        ([("actors[4]", "actors[8]")], "actors: expected 4 slots, got 8 slots"),
    ],
)
def test_a_difference_either_way_round(changed, edits, first_line):
    got = changed(*edits)
    assert report(GOLDEN, got)[0] == first_line
    assert not diff_traces(read_trace(got), read_trace(GOLDEN)).same


def test_a_value_that_comes_right_again_stops_counting(changed):
    diff = diff_traces(read_trace(GOLDEN), read_trace(changed(("x=41", "x=99"))))
    assert (diff.frames_different, diff.counts) == (1, {"actors.x": 1})


def test_one_kind_of_difference_does_not_hide_another(changed):
    got = changed(("frame 0 lag", "frame 0 B"), ("x=141", "x=142"), ("vx team", "vx team y"))
    differences = diff_traces(read_trace(GOLDEN), read_trace(got)).differences
    assert [d.what for d in differences] == ["actors.y", "lag", "actors[3] (enemy).x", "buttons"]


def test_raw_ram(changed):
    got = changed(("$1F", "$20"), original=RAW)
    assert report(RAW, got)[0] == "frame 1, $0000: expected $1F, got $20"
    assert report(RAW, GOLDEN)[0] == "layout: expected raw RAM, got named fields"


def test_many_differences_make_a_short_report(changed):
    many = " ".join(f"${address:04X}=$EE" for address in range(100))
    lines = report(RAW, changed(("$0000=$1F", many), ("end 2", "frame 2\nend 3"), original=RAW))
    assert len(lines) <= 24
    lines = lines[: lines.index("  before and after:")]
    assert len(lines) <= 12
    assert "  also frame 2, length: expected 2 frames, got 3 frames" in lines
    assert lines[-1].endswith("95 other fields")
