"""The flash chip of UNROM 512 and GTROM."""

import pytest

from emu import Console
from tests.emu.mappers.kit import (
    BATTERY,
    KIB,
    Board,
    erasing,
    flash,
    flash_command,
    flash_writes,
    numbered,
    programming,
)

PLACE = 0x2D123  # holds $FF
BLANK = numbered(512)


@pytest.fixture(params=[30, 111])
def board(request):
    return Board(request.param, 512, flags=BATTERY)


def patched(offset, data):
    return BLANK[:offset] + data + BLANK[offset + len(data) :]


def read(board, offset):
    bank_switch, (address, _) = flash_writes(board.nes.cartridge.mapper, offset, 0)
    board.write(*bank_switch)
    return board.read(address)


def test_programming_changes_one_byte(board):
    flash(board, [*programming(PLACE, 0xF0), (PLACE + 1, 0)])
    assert read(board, PLACE) == 0xF0
    assert board.nes.battery == patched(PLACE, b"\xf0")


def test_programming_only_clears_bits(board):
    flash(board, programming(PLACE, 0x3C) + programming(PLACE, 0xF5))
    assert read(board, PLACE) == 0x34


@pytest.mark.parametrize(
    "steps",
    [
        [(PLACE, 0)],
        programming(PLACE, 0)[1:],
        [(0x5554, 0xAA), *programming(PLACE, 0)[1:]],
        [(0x5555, 0xAA), (0x2AAA, 0x54), (0x5555, 0xA0), (PLACE, 0)],
        [(0x5555, 0xAA), (0x2AAA, 0x55), (PLACE, 0x30)],
        [*flash_command(0x80), (0, 0xF0), *erasing(PLACE)[3:]],
    ],
)
def test_a_broken_sequence_does_nothing_and_the_next_one_works(board, steps):
    flash(board, steps)
    assert board.nes.battery == BLANK
    flash(board, programming(PLACE, 1))
    assert read(board, PLACE) == 1


def test_commands_ignore_the_upper_address_lines(board):
    flash(board, [(0x7D555, 0xAA), (0x1AAAA, 0x55), (0x25555, 0xA0), (PLACE, 7)])
    assert read(board, PLACE) == 7


def test_erasing_a_sector(board):
    flash(board, erasing(PLACE))
    assert board.nes.battery == patched(0x2D000, b"\xff" * 4 * KIB)


def test_erasing_the_chip(board):
    flash(board, flash_command(0x80) + flash_command(0x10))
    assert board.nes.battery == b"\xff" * 512 * KIB


@pytest.mark.parametrize("mapper", [30, 111])
@pytest.mark.parametrize(("kib", "device"), [(128, 0xB5), (256, 0xB6), (512, 0xB7)])
@pytest.mark.parametrize("leave", [[(0, 0xF0)], flash_command(0xF0)])
def test_its_id_hides_the_rom_until_told_otherwise(mapper, kib, device, leave):
    board = Board(mapper, kib, flags=BATTERY)
    flash(board, flash_command(0x90))
    assert [read(board, 0), read(board, 1)] == [0xBF, device]
    flash(board, leave)
    assert [read(board, 0), read(board, 1), read(board, 2)] == [0, 0, 1]


def test_without_the_battery_flag_unrom_512_cannot_flash_but_gtrom_can():
    unrom, gtrom = Board(30, 512, submapper=1), Board(111, 512)
    for board in (unrom, gtrom):
        flash(board, programming(PLACE, 0))
    assert (read(unrom, PLACE), unrom.nes.battery) == (0xFF, b"")
    assert (read(gtrom, PLACE), gtrom.nes.battery) == (0, patched(PLACE, b"\0"))


def test_what_was_flashed_outlives_the_power_but_a_command_does_not(board):
    flash(board, programming(PLACE, 0x42) + flash_command(0x90))
    board.nes.power_cycle()
    assert read(board, PLACE) == 0x42
    assert board.nes.cartridge.prg == BLANK


def test_a_state_holds_only_the_rewritten_sectors(board):
    before = board.nes.save_state()
    flash(board, programming(PLACE, 0x42))
    after = board.nes.save_state()
    assert (len(after) - len(before)) // KIB == 4
    other = Console(board.rom, video=False)
    other.load_state(after)
    assert other.battery == patched(PLACE, b"\x42")


def test_loading_an_earlier_state_undoes_the_flashing(board):
    flash(board, programming(PLACE, 0x42))
    state = board.nes.save_state()
    flash(board, erasing(PLACE) + erasing(0))
    board.nes.load_state(state)
    assert board.nes.battery == patched(PLACE, b"\x42")


def test_a_save_that_was_put_in_goes_into_states(board):
    board.nes.battery = patched(PLACE, b"\x42")
    assert read(board, PLACE) == 0x42
    other = Console(board.rom, video=False)
    other.load_state(board.nes.save_state())
    assert other.battery == patched(PLACE, b"\x42")
