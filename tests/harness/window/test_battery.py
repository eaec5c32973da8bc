import os
import time
from pathlib import Path

import pytest

from emu import Console
from harness.support.errors import HarnessError
from harness.support.folders import data_folder
from harness.window.saves import Battery, Saves
from tests.harness.kit import put
from tests.harness.toy import SAVER

ROM, SAVE = Path("saver.nes"), Path("saver.sav")


@pytest.fixture
def console(here):
    return Console(put(ROM, SAVER))


def disk_is_full(_):
    raise OSError(28, "No space left on device")


def test_it_is_written_while_the_game_runs(console):
    with Battery(console, Saves(ROM)) as battery:
        console.run_frames(1)
        battery.autosave()
        deadline = time.monotonic() + 120
        while not SAVE.exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert SAVE.read_bytes() == console.battery


def test_one_that_has_not_changed_is_not_written(console):
    with Battery(console, Saves(ROM)) as battery:
        battery.autosave()
    assert not SAVE.exists()


def test_it_is_kept_when_the_game_crashes(console):
    def crash():
        with Battery(console, Saves(ROM)):
            console.run_frames(1)
            raise HarnessError("the game crashed")

    with pytest.raises(HarnessError, match="crashed"):
        crash()
    assert SAVE.read_bytes()[0] == 1


def test_a_failed_write_leaves_the_old_save_whole(console, monkeypatch):
    old = put(SAVE, bytes([7]) * len(console.battery)).read_bytes()
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(HarnessError, match="No space left"), Battery(console, Saves(ROM)):
        console.run_frames(1)
    assert SAVE.read_bytes() == old
    assert not list(Path().glob(".*.tmp"))


def test_a_save_that_cannot_go_in_its_folder_goes_elsewhere(console):
    saves = Saves(ROM, put(Path("a file"), "") / "folder")
    with pytest.raises(HarnessError, match="; the save is in "), Battery(console, saves):
        console.run_frames(1)
    assert saves.fallback_battery.read_bytes()[0] == 1


def test_a_save_of_the_wrong_size_is_refused_and_left_alone(console):
    put(SAVE, b"someone else's")
    with pytest.raises(HarnessError, match=r"saver\.sav: the save has 14 bytes, but"):
        Battery(console, Saves(ROM))
    assert SAVE.read_bytes() == b"someone else's"


def test_a_rom_in_a_read_only_folder_saves_in_the_users_own(console, here, monkeypatch):
    put(SAVE, bytes([7]) * len(console.battery))
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).resolve() != here.resolve())
    for expected in (8, 9):
        console, saves = Console(ROM), Saves(ROM)
        with Battery(console, saves):
            console.run_frames(1)
        assert saves.battery.is_relative_to(data_folder())
        assert (saves.battery.read_bytes()[0], SAVE.read_bytes()[0]) == (expected, 7)
