import errno
import json
import os
import zipfile
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest

from emu import PowerOn
from harness.game.layouts import adapters
from harness.suites import load_suite, run_suite, suite_for
from harness.suites.recording import plan_recording
from harness.support import output
from harness.support.outcome import Outcome
from tests.harness import toy
from tests.harness.kit import edited, fm2, put, sample
from tests.harness.toy import BOOT

WRONG_X = "frame 5, actors[0] (player).x: expected 41, got 42"


@pytest.fixture
def suite(toy_folder, command):
    """Two movies, with goldens that match."""
    put(toy_folder / "idle.fm2", fm2(*BOOT))
    put(toy_folder / "walk.fm2", fm2(*BOOT, "R", "R"))
    assert command("regress", ".", "--update").out.endswith("\n2 updated\n")
    return toy_folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_passing_run_writes_nothing(suite, command):
    before = contents(suite)
    ran = command("regress", ".")
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.splitlines() == [
        "passed  idle: the same in all 5 frames",
        "passed  walk: the same in all 7 frames",
        "2 passed",
    ]
    assert contents(suite) == before


def test_fail_inspect_update_pass(suite, command):
    before = contents(suite)
    toy.build(suite, speed=2)

    ran = command("regress", ".")
    assert ran.status == 1
    assert f"failed  walk: {WRONG_X}\n" in ran.out
    assert contents(suite)["walk.trace"] == before["walk.trace"]
    assert command("trace-diff", "walk.trace", "walk.trace.actual").out.startswith(WRONG_X)

    ran = command("regress", ".", "--update")
    assert ran.status == 0
    assert f"first change: {WRONG_X}" in ran.out
    assert contents(suite)["idle.trace"] == before["idle.trace"], "only the ROM's hash changed"
    assert contents(suite).keys() == before.keys()
    assert command("regress", ".").status == 0


def test_a_failing_run_can_leave_the_folder_alone(suite):
    toy.build(suite, speed=2)
    before = contents(suite)
    loaded = load_suite(suite)
    outcomes = [result.outcome for result in run_suite(loaded, loaded.build())]
    assert outcomes == [Outcome.PASSED, Outcome.FAILED]
    assert contents(suite) == before


def test_a_caller_can_watch_the_replays(suite):
    frames, loaded = {}, load_suite(suite)

    @contextmanager
    def watch(run, result):
        first = run.frame
        yield
        frames[result.case.name] = first, run.frame, result.outcome

    assert len(list(run_suite(loaded, loaded.build(), watchers=[watch]))) == 2
    assert frames == {"idle": (0, 5, Outcome.PASSED), "walk": (0, 7, Outcome.PASSED)}


def test_a_read_only_folder_still_gets_its_verdict(suite, command, monkeypatch):
    def refuse(path):  # file modes would not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    toy.build(suite, speed=2)
    monkeypatch.setattr(output, "open_text", refuse)
    ran = command("regress", ".")
    assert (ran.status, WRONG_X in ran.out) == (1, True)
    assert "warning: the obtained trace was not kept" in ran.err
    assert "walk.trace: cannot write" in command("regress", ".", "--update").error


def test_a_missing_golden_fails_and_is_not_made(suite, command):
    golden = Path("walk.trace").read_text()
    Path("walk.trace").unlink()
    ran = command("regress", ".")
    assert (ran.status, "failed  walk: no golden" in ran.out) == (1, True)
    assert not Path("walk.trace").exists()
    assert Path("walk.trace.actual").read_text() == golden


@pytest.mark.parametrize("options", [[], ["--update"]])
def test_an_orphan_fails_and_is_not_deleted(suite, command, options):
    Path("walk.fm2").unlink()
    ran = command("regress", ".", *options)
    assert (ran.status, "walk.trace has no movie" in ran.out) == (1, True)
    assert Path("walk.trace").exists()


def test_a_shorter_movie_fails(suite, command):
    put(Path("walk.fm2"), fm2(*BOOT, "R"))
    ran = command("regress", ".")
    assert (ran.status, "length: expected 7 frames, got 6 frames" in ran.out) == (1, True)


def test_a_field_dropped_from_the_layout_fails(suite, command):
    put(Path("layout.toml"), edited(sample("layout-v1.toml"), 'x = "actor_x"\n', ""))
    ran = command("regress", ".")
    assert (ran.status, "actors.x: expected this field" in ran.out) == (1, True)


@pytest.mark.parametrize("options", [[], ["--update"]])
def test_a_crash_fails_and_keeps_the_golden(suite, command, options):
    put(Path("walk.fm2"), fm2(*BOOT, "S", ""))
    before = contents(suite)
    ran = command("regress", ".", *options)
    assert (ran.status, "failed  walk: frame 5: the game crashed" in ran.out) == (1, True)
    assert contents(suite) == before


def test_a_bad_movie_does_not_stop_the_others(suite, command):
    put(Path("idle.fm2"), fm2(*BOOT) + "junk\n")
    ran = command("regress", ".")
    assert "idle.fm2: line 7: expected a row" in ran.error
    assert ran.out.endswith("1 passed, 1 error\n")


def test_update_mends_a_cut_golden(suite, command):
    whole = Path("walk.trace").read_text()
    put(Path("walk.trace"), edited(whole, "end 7\n", ""))
    assert "cut short" in command("regress", ".").error
    assert command("regress", ".", "--update").status == 0
    assert Path("walk.trace").read_text() == whole


@pytest.mark.parametrize("content", ["my notes\n", "nes-harness trace 3\n"])
def test_update_spares_what_it_does_not_understand(suite, command, content):
    put(Path("walk.trace"), content)
    assert "delete it to have it replaced" in command("regress", ".", "--update").error
    assert Path("walk.trace").read_text() == content


def test_files_as_windows_and_macos_leave_them(suite, command):
    for name in ("walk.fm2", "walk.trace", "layout.toml", "game.dbg"):
        text = Path(name).read_text().replace("\n", "\r\n")
        Path(name).unlink()
        put(Path(name.upper().replace("WALK", "walk")), text.encode("utf-16"))
    Path("game.nes").rename("game.NES")
    put(Path("._walk.fm2"), b"\0\5\x16\7")
    before = contents(suite)
    assert command("regress", ".", "--update").out.endswith("\n2 passed\n")
    assert contents(suite) == before


def test_with_no_layout_raw_ram_is_traced(suite, command):
    Path("layout.toml").unlink()
    Path("game.dbg").unlink()
    assert command("regress", ".", "--update").status == 0
    assert "$0304=$2A" in Path("walk.trace").read_text()


def test_version_1(suite, command):
    put(Path("suite.toml"), sample("suite-v1.toml"))
    assert load_suite(suite).start.power_on == PowerOn("random", 7, 1)
    put(Path("walk.fm2"), fm2(*BOOT))
    command("regress", ".", "--update")
    assert "power-on ram=random seed=7 alignment=1\n" in Path("walk.trace").read_text()


def test_paths_are_relative_to_the_suite(toy_folder, command):
    Path("suite").mkdir()
    put(Path("suite/suite.toml"), "format = 1\nrom = '..\\game.nes'\nlayout = '../layout.toml'")
    put(Path("suite/walk.fm2"), fm2(*BOOT, "R"))
    assert command("regress", "suite", "--update").status == 0
    assert "actors[0] x=41" in Path("suite/walk.trace").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "format: format 2 is newer"),
        ("layout =", "layuot =", "unknown key 'layuot'; did you mean 'layout'?"),
        ("game.nes", "gone.nes", "rom: there is no file gone.nes"),
        ("seed", "sead", "power_on: unknown key 'sead'"),
        ("seed = 7", "seed = '7'", "power_on.seed: must be a whole number"),
        ('"random"', '"plaid"', "power_on: "),
        ("alignment = 1", "alignment = 4", "power_on: "),
    ],
)
def test_bad_settings(suite, command, old, new, message):
    put(Path("suite.toml"), edited(sample("suite-v1.toml"), old, new))
    assert f"suite.toml: {message}" in command("regress", ".").error


def test_a_folder_says_what_it_lacks(toy_folder, command):
    assert "no movies" in command("regress", ".").error
    assert "a suite is a folder" in command("regress", "game.nes").error
    assert "nowhere: cannot read" in command("regress", "nowhere").error
    put(Path("idle.fm2"), fm2(*BOOT))
    put(Path("other.nes"), "")
    assert "several ROMs (game.nes, other.nes)" in command("regress", ".").error
    Path("game.nes").unlink()
    Path("other.nes").unlink()
    assert "no ROM in this folder; name one in suite.toml" in command("regress", ".").error


def test_junit_and_json_agree(suite, command):
    toy.build(suite, speed=2)
    put(Path("bad.fm2"), "junk")
    ran = command("regress", ".", "--junit", "report.xml", "--json")

    report = ElementTree.parse("report.xml").find("testsuite")
    assert [report.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    problems = {case.get("name"): [problem.tag for problem in case] for case in report}
    assert problems == {"bad": ["error"], "idle": [], "walk": ["failure"]}
    assert report.find("*/failure").get("message") == WRONG_X

    result = json.loads(ran.out)
    assert result["status"] == ran.status == 2
    assert [case["outcome"] for case in result["results"]] == ["error", "passed", "failed"]
    walk = result["results"][2]
    assert (walk["name"], walk["message"], walk["actual"]) == ("walk", WRONG_X, "walk.trace.actual")
    assert walk["diff"]["differences"][0]["field"] == "x"


@pytest.mark.skipif(os.name != "posix", reason="such a name cannot exist here")
def test_a_name_stays_text(suite, command):
    put(Path('<a b="&">[red]é\x1b.fm2'), fm2(*BOOT))
    assert '<a b="&">[red]é\\x1b' in command("regress", ".", "--junit", "report.xml").out
    assert ElementTree.parse("report.xml").find("*/testcase").get("name") == '<a b="&">[red]é\ufffd'


def test_the_report_never_replaces_a_golden(suite, command):
    before = contents(suite)
    assert "will not replace" in command("regress", ".", "--junit", "walk.trace").error
    assert contents(suite) == before


def test_a_layout_needs_the_cartridge_ram_that_it_names(suite, command):
    put(suite / "layout.toml", toy.CARTRIDGE_LAYOUT)
    toy.remove_cartridge_ram(suite)
    cause = "layout.toml: first: $6000 is cartridge RAM, but the header of game.nes gives it none"
    assert cause in command("regress", ".").error
    assert cause in command("trace", "game.nes", "idle.fm2", "-oa", "--layout=layout.toml").error


def test_a_damaged_bizhawk_movie_is_an_error_until_it_is_converted(suite, command):
    with zipfile.ZipFile(suite / "jump.BK2", "w") as archive:
        archive.writestr("Input Log.txt", "[Input]")
    ran = command("regress", ".")
    assert "jump.BK2: this zip file has no Header.txt" in ran.error
    assert ran.out.endswith("2 passed, 1 error\n")
    put(suite / "jump.fm2", fm2(*BOOT))
    assert command("regress", ".", "--update").status == 0


@pytest.fixture
def mixed_suite(suite, command):
    """Every outcome, and the slowest case first."""
    put(suite / "a-long.fm2", fm2(*BOOT, *["R"] * 600))
    put(suite / "orphan.fm2", fm2(*BOOT))
    command("regress", ".", "--update")
    (suite / "orphan.fm2").unlink()
    put(suite / "walk.fm2", fm2(*BOOT, "R", ""))
    put(suite / "bad.fm2", "version 2\n")
    put(suite / "crash.fm2", fm2(*BOOT, "S"))
    return suite


def test_jobs_change_nothing_but_the_time(mixed_suite, command):
    serial = command("regress", ".", "--jobs=1")
    assert serial.out.endswith("2 passed, 3 failed, 1 error\n")
    files = contents(mixed_suite)
    assert command("regress", ".", "--jobs=4") == serial
    assert contents(mixed_suite) == files


@pytest.mark.parametrize("shards", [2, 4, 7])
def test_each_case_is_in_exactly_one_shard(mixed_suite, command, shards):
    def results(*options):
        return json.loads(command("regress", ".", "--json", *options).out)["results"]

    parts = [results(f"--shard={number}/{shards}") for number in range(1, shards + 1)]
    together = [result for part in parts for result in part]
    assert sorted(together, key=lambda result: result["name"]) == results()
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_an_empty_shard_is_no_error(suite, command):
    assert command("regress", ".", "--shard=3/3", "--junit=a.xml") == (
        0,
        "this shard is empty\n",
        "",
    )
    assert ElementTree.parse("a.xml").find("testsuite").get("tests") == "0"


def test_a_shard_updates_only_its_own_goldens(suite, command):
    for golden in suite.glob("*.trace"):
        golden.unlink()
    assert command("regress", ".", "--update", "--shard=2/2").status == 0
    assert [golden.name for golden in suite.glob("*.trace")] == ["walk.trace"]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "1", "a/b", "-1/2", ""])
def test_a_bad_shard(suite, command, shard):
    assert "expected K/N" in command("regress", ".", f"--shard={shard}").error


@pytest.mark.parametrize(
    ("playing", "asked", "path", "in_suite"),
    [
        ("suite", "jump", "suite/jump.fm2", True),
        ("suite", "jump.v2", "suite/jump.v2.fm2", True),
        ("suite", "suite/jump.FM2", "suite/jump.FM2", True),
        ("suite", "elsewhere/jump.fm2", "elsewhere/jump.fm2", False),
        ("game.nes", "suite/jump.fm2", "suite/jump.fm2", True),
        ("game.nes", "jump", "jump", False),
        ("other.nes", "suite/jump.fm2", "suite/jump.fm2", False),
    ],
)
def test_which_recordings_belong_to_a_suite(toy_folder, playing, asked, path, in_suite):
    Path("suite").mkdir()
    put(Path("suite/suite.toml"), 'format = 1\nrom = "../game.nes"\n')
    planned, suite = plan_recording(Path(asked), suite_for(Path(playing)), playing == "suite")
    assert (planned, suite is not None) == (Path(path), in_suite)


def test_a_broken_suite_does_not_stop_a_recording_beside_it(toy_folder):
    put(Path("suite.toml"), "format = 1\nrum = 1\n")
    with pytest.warns(UserWarning, match="no golden will be written: suite.toml: unknown key"):
        planned = plan_recording(Path("m.fm2"), suite_for(Path("game.nes")), False)
    assert planned == (Path("m.fm2"), None)


def test_a_goldens_values_come_from_the_layouts_constructs(suite, command, monkeypatch):
    monkeypatch.setattr(adapters.Signed, "_decode", lambda self, values, *_: values)
    assert "vx: expected -0.5, got 255.5" in command("regress", ".").out


def test_a_late_failure_names_a_write_from_long_before(suite, command):
    put(Path("walk.fm2"), fm2(*BOOT, *[""] * 200, "R", *[""] * 4000))
    command("regress", ".", "--update")
    golden = Path("walk.trace").read_text()
    for line, frame in [("actors[0] x=9", 205), ("lives=9", 0)]:
        put(Path("walk.trace"), edited(golden, "frame 4100\n", f"frame 4100\n  {line}\n"))
        assert (
            f"not written in the last 3,600 frames, but in frame {frame} by STA"
            in command("regress", ".", "walk").out
        )
