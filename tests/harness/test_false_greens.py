"""A check that compared or measured nothing must not pass."""

import json
from pathlib import Path

import pytest

from harness.lab import CASES, SUITE
from harness.lab.verify import verify
from tests.harness import built
from tests.harness.built import needs_cc65
from tests.harness.kit import fm2, put
from tests.harness.toy import BOOT

pytestmark = pytest.mark.usefixtures("toy_folder")


@needs_cc65
@pytest.mark.parametrize("budget", ["frame = 10", "lag_frames = 0"])
def test_a_budget_for_frames_in_a_game_that_never_updates(command, budget):
    command("init", built.walker(("jsr read_pad", "")))
    put(Path("tests/suite.toml"), f'format = 1\nrom = "../walker.nes"\nbudgets.{budget}')
    put(Path("tests/layout.toml"), 'format = 1\nvariables.lives = "lives"')
    ran = command("regress", "tests", "--update")
    assert ran.status == 1
    assert "the budgets for frames measured nothing: the game never read a pad" in ran.out


@pytest.mark.parametrize(
    ("budget", "cause"),
    [("routines.move = 99", "no movie runs move"), ("vblank = 9", "no movie writes to the PPU")],
)
def test_a_budget_that_no_movie_reaches(command, budget, cause):
    put(Path("idle.fm2"), fm2(*BOOT))
    put(Path("still.fm2"), fm2(*BOOT))
    put(Path("suite.toml"), f"format = 1\nbudgets.{budget}")
    for options in (["--update"], ["--html", "report.html", "--junit", "report.xml"]):
        ran = command("regress", ".", *options)
        assert ran.status == 1
        assert f"failed  suite.toml: a budget measured nothing: {cause}" in ran.out
    assert command("regress", ".", "idle", "still").status == 1
    for part in ("idle", "--shard=1/2"):
        ran = command("regress", ".", part)
        assert ran.status == 0, "another part may reach it"
        assert f"measured nothing in this part of the suite: {cause}" in ran.err


def test_one_movie_that_reaches_a_routine_is_enough(command):
    put(Path("idle.fm2"), fm2(*BOOT))
    put(Path("walk.fm2"), fm2(*BOOT, "R"))
    put(Path("suite.toml"), "format = 1\nbudgets.routines.move = 99")
    assert command("regress", ".", "--update").status == 0


@pytest.mark.parametrize(
    ("layout", "options", "cause"),
    [
        ('sample_at = "main::loop"\nvariables.a = "lives"', [], "never reached main::loop"),
        ('variables.a = "lives"', ["--ignore", "lives"], "every value is ignored"),
    ],
)
def test_a_check_with_nothing_to_compare(command, layout, options, cause):
    put(Path("idle.fm2"), fm2(*BOOT))
    put(Path("layout.toml"), f"format = 1\n{layout}")
    ran = command("check", ".", *options)
    assert (ran.status, "power-on: nothing was compared" in ran.out, cause in ran.out) == (1, 1, 1)


@pytest.mark.parametrize(
    "body", ["variables a\nend 0", "variables a\nframe 0 lag\nend 1", "frame 0\nend 1"]
)
def test_traces_with_no_values(command, body):
    put(Path("a.trace"), f"nes-harness trace 1\n{body}\n")
    assert "a.trace: holds no values" in command("trace-diff", "a.trace", "a.trace").error


def test_an_empty_table_is_a_value(command):
    put(Path("a.trace"), "nes-harness trace 1\ntable t[2] x\nframe 0\nend 1\n")
    assert command("trace-diff", "a.trace", "a.trace").status == 0


def spin(address, a="00", laps=4):
    code = f"{address}  4C {address[2:]} {address[:2]}  JMP ${address}"
    return f"{code}   A:{a} X:00 Y:00 P:24 SP:FD\n" * laps


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        (spin("C002"), spin("C002", laps=9), 0),
        (spin("C002"), spin("C002", laps=1), 0),
        (spin("C002"), spin("E000"), 1),
        (spin("C002"), spin("C002", a="77"), 1),
    ],
)
def test_folded_logs_that_end_in_a_hang(command, one, other, status):
    good = "C000  A9 00     LDA #$00   A:00 X:00 Y:00 P:24 SP:FD\n"
    logs = put(Path("a.log"), good + one), put(Path("b.log"), good + other)
    assert command("trace-diff", *logs, "--fold-waits").status == status


def test_folded_logs_of_nothing_but_waiting(command):
    log = put(Path("a.log"), spin("C000"))
    assert "nothing was compared" in command("trace-diff", log, log, "--fold-waits").error


def test_a_log_from_past_the_end_of_its_movie(command):
    put(Path("m.fm2"), fm2(*BOOT))
    assert "has no frame 5" in command("cpu-log", ".", "m", "-ol", "--from-frame", 5).error


def test_verify_lists_no_check_of_no_cases(tmp_path):
    cases = json.loads(CASES.read_text())
    put(tmp_path / "cases.json", json.dumps(cases | {"moves": cases["moves"][:1], "crowds": []}))
    for path in SUITE.glob("sub-pixel-creep.*"):
        put(tmp_path / path.name, path.read_bytes())
    put(tmp_path / "layout.toml", (SUITE / "layout.toml").read_bytes())
    names = [check.name for check in verify(tmp_path / "cases.json", suite=tmp_path).checks]
    assert ("moves" in names, "crowds" in names) == (True, False)
