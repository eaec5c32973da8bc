"""Symbols of another build are named as the cause, and a good build's are never accused."""

import os
import shutil
from pathlib import Path

import pytest

from harness import Game, HarnessError
from harness.lab import ROM
from tests.harness import built
from tests.harness.built import needs_cc65
from tests.harness.kit import put

pytestmark = [needs_cc65, pytest.mark.usefixtures("here")]

DEBUG_FILE = Path("walker.dbg")


def make_older(path, seconds):
    when = path.stat().st_mtime - seconds
    os.utime(path, (when, when))


def rebuild_without_symbols(*edits):
    old = DEBUG_FILE.read_bytes()
    built.walker(*edits)
    put(DEBUG_FILE, old)


@pytest.mark.parametrize("options", [[], ["--update"]])
def test_code_that_has_moved(command, options):
    command("init", built.walker())
    rebuild_without_symbols(("sei\n", "sei\nnop\n"))
    error = command("regress", "tests", *options).error
    assert "walker.dbg: these are not the symbols of " in error
    assert "has moved; write the symbols with each build" in error


def test_variables_that_have_moved(command):
    command("init", built.walker())
    rebuild_without_symbols(("frames: ", "spare: .res 2\nframes: "))
    make_older(DEBUG_FILE, 2)
    assert "walker.s was changed after they were written" in command("regress", "tests").error


def test_a_source_that_was_edited_but_not_built_is_no_fault(command):
    command("init", built.walker())
    for path in (DEBUG_FILE, DEBUG_FILE, Path("walker.nes")):
        make_older(path, 2)
    put(Path("walker.s"), "; half an edit")
    assert command("regress", "tests")[::2] == (0, "")


def test_another_games_symbols():
    shutil.copy(ROM.with_suffix(".dbg"), "lab.dbg")
    with pytest.raises(HarnessError, match=r"lab\.dbg: these are not the symbols of walker\.nes"):
        Game.open(built.walker(), symbols="lab.dbg")
    put(Path("big.mlb"), "R:10:lives\nP:1C000:reset\nP:1C020:main\n")
    with pytest.raises(HarnessError, match="most of their labels lie past the end"):
        Game.open("walker.nes", symbols="big.mlb")


def test_symbols_that_are_only_old_get_a_warning(command):
    command("init", built.walker())
    make_older(DEBUG_FILE, 86_400)
    ran = command("regress", "tests")
    assert (ran.status, "walker.dbg: 1 day, 0:00:00 older than" in ran.err) == (0, True)


def test_tables_that_look_like_code_and_a_patch_are_no_fault(command):
    tables = "".join(f".lobytes {', '.join([str(n * 7)] * (n % 3 + 1))}\n" for n in range(40))
    command("init", built.walker((".proc nmi", f"{tables}.res 2, $20\n.proc nmi")))
    image = Path("walker.nes").read_bytes()
    put(Path("walker.nes"), image.replace(b"\xa9\x30\x8d", b"\xea\xea\x8d"))
    assert command("regress", "tests")[::2] == (0, "")


def test_more_tables_than_code_are_no_error(command):
    tables = ".lobytes 1\n.lobytes 7, 9\n.lobytes 2, 3, 4\n" * 200
    command("init", built.walker((".proc nmi", f"{tables}.proc nmi")))
    ran = command("regress", "tests")
    assert (ran.status, "so it may be stale" in ran.err) == (0, True)


def test_a_slow_checkout_with_other_line_endings_is_no_fault(command):
    command("init", built.walker())
    put(Path("walker.s"), Path("walker.s").read_bytes().replace(b"\n", b"\r\n"))
    Path("walker.nes").touch()
    make_older(DEBUG_FILE, 2)
    assert command("regress", "tests")[::2] == (0, "")


def test_raw_ram_needs_no_symbols_to_give_its_verdict(command):
    command("init", built.walker())
    Path("tests/layout.toml").unlink()
    put(Path("tests/suite.toml"), 'format = 1\nrom = "../walker.nes"')
    command("regress", "tests", "--update")
    rebuild_without_symbols(("sei\n", "sei\nnop\n"), ("lda #3\n", "lda #5\n"))
    ran = command("regress", "tests")
    assert (ran.status, "cannot tell what wrote it: " in ran.err) == (1, True)
