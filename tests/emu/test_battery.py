"""Battery RAM. Flash boards and SOROM are with the mappers' tests."""

import pytest

from emu import Console, PowerOn
from tests.emu.mappers.kit import BATTERY, KIB, Board
from tests.tiny import rom

COUNTS_BOOTS = "inc $6000 | inc $10 | loop: jmp loop"


def booted(nes):
    nes.run_frames(1)
    return nes.memory[0x6000], nes.memory[0x10]


@pytest.mark.parametrize(
    ("header", "kib"),
    [
        ({"mapper": 0}, 8),
        ({"mapper": 4}, 8),
        ({"mapper": 1, "chr": 128}, 8),
        ({"mapper": 1}, 32),
        ({"mapper": 1, "submapper": 0, "nvram": 32}, 32),
        ({"mapper": 4, "submapper": 1, "nvram": 1}, 1),
        ({"mapper": 4, "submapper": 0, "ram": 8}, 8),  # the size is in the wrong half of its byte
        ({"mapper": 4, "submapper": 0}, 0),
    ],
)
def test_its_size(header, kib):
    assert len(Board(flags=BATTERY, **header).nes.battery) == kib * KIB


def test_a_save_carries_a_game_to_another_console():
    first, second = (Console(rom(COUNTS_BOOTS, flags=BATTERY)) for _ in range(2))
    booted(first)
    second.battery = first.battery
    assert booted(second) == (2, 1)


@pytest.mark.parametrize(("flags", "boots"), [(BATTERY, 2), (0, 1)])
def test_only_a_battery_keeps_ram_through_a_power_cycle(flags, boots):
    nes = Console(rom(COUNTS_BOOTS, flags=flags))
    booted(nes)
    nes.power_cycle()
    assert booted(nes) == (boots, 1)


def test_with_no_save_it_starts_as_other_ram_does():
    nes = Console(rom(COUNTS_BOOTS, flags=BATTERY), power_on=PowerOn(ram="ones"))
    assert nes.battery == b"\xff" * 8 * KIB


def test_a_loaded_state_brings_its_save():
    nes = Console(rom(COUNTS_BOOTS, flags=BATTERY))
    booted(nes)
    state, save = nes.save_state(), nes.battery
    nes.battery = b"\x55" * 8 * KIB
    nes.load_state(state)
    assert nes.battery == save


def test_an_8_kib_save_fits_an_mmc1_whose_header_cannot_give_the_size():
    nes = Board(1, flags=BATTERY).nes
    nes.battery = b"\x42" * 8 * KIB
    assert nes.memory[0x6000:0x8000] == b"\x42" * 8 * KIB


@pytest.mark.parametrize(
    ("mapper", "flags", "size", "cause"),
    [
        (0, BATTERY, 100, "100 bytes, but this cartridge keeps 8192"),
        (0, BATTERY, 0, "0 bytes, but this cartridge keeps 8192"),
        (0, 0, 8 * KIB, "has no battery"),
        (30, BATTERY, 8 * KIB, "keeps 32768"),
    ],
)
def test_a_save_of_another_size_is_refused_and_changes_nothing(mapper, flags, size, cause):
    nes = Board(mapper, flags=flags).nes
    before = nes.save_state()
    with pytest.raises(ValueError, match=cause):
        nes.battery = b"\1" * size
    assert nes.save_state() == before


def test_no_save_file_is_read_or_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"game.nes": rom(COUNTS_BOOTS, flags=BATTERY), "game.sav": b"\x42" * 8 * KIB}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    nes = Console("game.nes")
    assert booted(nes) == (1, 1)
    nes.power_cycle()
    del nes
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
