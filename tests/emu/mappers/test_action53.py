import pytest

from tests.emu.mappers.kit import CONFLICTING, Board

CHR, INNER, MODE, OUTER = 0x00, 0x01, 0x80, 0x81


class Action53(Board):
    def __init__(self, prg=1024):
        super().__init__(28, prg)

    def set(self, register, value):
        self.write(0x5000, register)
        self.write(CONFLICTING, value)  # it has no bus conflicts


@pytest.mark.parametrize("kib", [32, 96, 512])
def test_it_starts_in_the_last_bank(kib):
    assert Action53(kib).prg(32) == [kib // 32 - 1]


# The bank number's bits at $8000 and at $C000, from the outer register and from the inner.
MODES = {
    0x00: ("ooooo0", "ooooo1"),
    0x10: ("ooooi0", "ooooi1"),
    0x20: ("oooii0", "oooii1"),
    0x30: ("ooiii0", "ooiii1"),
    0x04: ("ooooo0", "ooooo1"),
    0x34: ("ooiii0", "ooiii1"),
    0x08: ("ooooo0", "oooooi"),
    0x18: ("ooooo0", "ooooii"),
    0x28: ("ooooo0", "oooiii"),
    0x38: ("ooooo0", "ooiiii"),
    0x0C: ("oooooi", "ooooo1"),
    0x1C: ("ooooii", "ooooo1"),
    0x2C: ("oooiii", "ooooo1"),
    0x3C: ("ooiiii", "ooooo1"),
}


def bank_of(pattern, outer, inner):
    """Outer bits are taken from the top, and inner bits from the bottom."""
    bits = {"o": list(f"{outer:05b}"), "i": list(f"{inner:04b}"[4 - pattern.count("i") :])}
    return int("".join(bits[mark].pop(0) if mark in bits else mark for mark in pattern), 2)


@pytest.mark.parametrize("mode", MODES)
def test_prg_modes(mode):
    board = Action53()
    board.set(MODE, mode)
    for outer, inner in [(0b10110, 0b1001), (0b01001, 0b0110), (0b11111, 0), (0, 0b1111)]:
        board.set(OUTER, outer)
        board.set(INNER, inner)
        assert board.prg(16) == [bank_of(pattern, outer, inner) for pattern in MODES[mode]]


def test_four_banks_of_chr_ram():
    board = Action53()
    assert board.distinct(lambda bank: board.set(CHR, bank), range(5), 0x1000) == [0, 1, 2, 3, 0]


@pytest.mark.parametrize(("mode", "tables"), [(0, "AAAA"), (1, "AAAA"), (2, "ABAB"), (3, "AABB")])
def test_mirroring(mode, tables):
    board = Action53()
    board.set(MODE, mode)
    for register, value in [(CHR, 0x10), (INNER, 0x00)]:
        board.set(register, value)
        assert board.nametables() == tables


def test_a_game_picks_its_one_screen_by_bit_4_of_either_of_its_registers():
    board = Action53()
    for mode in (0, 1):
        board.set(MODE, mode)
        board.nes.ppu_memory[0x2000] = mode
    for register, value, screen in [(CHR, 0, 0), (INNER, 16, 1), (OUTER, 0, 1), (INNER, 0, 0)]:
        board.set(register, value)
        assert board.nes.ppu_memory[0x2000] == screen


def test_only_5000_to_5fff_selects_and_only_by_two_bits():
    board = Action53()
    board.write(0x5FFF, 0xFF)
    board.write(0x4FFF, CHR)
    board.write(0x6000, CHR)
    board.write(0x8000, 7)
    assert board.prg(32) == [7]
