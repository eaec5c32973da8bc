"""A saved state of every board, kept for good: they stand for the states that users have kept.

    python -m tests.emu.mappers.frozen

That freezes a case that has no file yet, as a new mapper needs. It never replaces a file.
"""

import gzip
from dataclasses import dataclass, field, replace
from pathlib import Path

from emu import Console
from tests.emu.mappers.kit import (
    BATTERY,
    CLEAR,
    KIB,
    VERTICAL,
    Board,
    erasing,
    flash_command,
    flash_writes,
    image,
    numbered,
    programming,
)
from tests.tiny import assemble

FOLDER = Path(__file__).with_name("states")
FRAMES, IRQS, BANK = 0x10, 0x11, 0x12  # what the program keeps in RAM
FROZEN_LINE = 40
FLASHED, ERASED = 0x11234, 0x12000  # offsets in PRG

# It runs from RAM, where no bank switch can take it away.
CODE, AT = assemble(
    f"""
    start: lda #$40 | sta $4017 | lda #$88 | sta $2000 | lda #$1E | sta $2001 | cli
    idle: jmp idle
    nmi: inc {FRAMES} | lda $8000 | sta {BANK} | rti
    irq: inc {IRQS} | sta $E000 | rti
    """,
    0x0400,
)


@dataclass(frozen=True)
class Case:
    """A cartridge and the writes made to it, and then what a console should find."""

    mapper: int
    prg_kib: int
    chr_kib: int
    flags: int
    writes: list[tuple[int, int]]
    prg: list[int]  # banks of 8 KiB
    chr: list[int]  # banks of 1 KiB, in ROM or in RAM
    nametables: str
    chr_ram_writes: list[list[tuple[int, int]]] = field(default_factory=lambda: [[]])  # by bank
    has_prg_ram: bool = True


def banks(first, count):
    return list(range(first, first + count))


def mmc1(register, value, bits=range(5)):
    return [(register, value >> bit & 1) for bit in bits]


def action53(register, value):
    return [(0x5000, register), (0x8000, value)]


def flashing(mapper):
    """Rewrites two sectors, and stops one write short of programming another byte."""
    steps = programming(FLASHED, 0x5A) + erasing(ERASED) + flash_command(0xA0)
    return [write for step in steps for write in flash_writes(mapper, *step)]


MMC1_WRITES = [*mmc1(0x8000, 0x1E), *mmc1(0xA000, 5), *mmc1(0xC000, 2), *mmc1(0xE000, 3)]
MMC3_WRITES = [
    *(
        write
        for register, bank in enumerate([10, 20, 31, 29, 17, 3, 5, 9])
        for write in [(0x8000, 0xC0 | register), (0x8001, bank)]
    ),
    *[(0xA000, 1), (0xA001, 0xC0), (0xC000, 100), (0xC001, 0)],
]

# fmt: off
CASES = {
    "nrom": Case(0, 32, 0, VERTICAL | BATTERY, [], banks(0, 4), banks(0, 8), "ABAB"),
    "mmc1": Case(
        1, 128, 32, BATTERY, MMC1_WRITES + mmc1(0xE000, 6, range(3)),
        [6, 7, 14, 15], banks(20, 4) + banks(8, 4), "ABAB",
    ),
    "uxrom": Case(2, 128, 0, VERTICAL, [(CLEAR, 5)], [10, 11, 14, 15], banks(0, 8), "ABAB"),
    "cnrom": Case(3, 32, 32, 0, [(CLEAR, 2)], banks(0, 4), banks(16, 8), "AABB"),
    "mmc3": Case(
        4, 128, 32, VERTICAL | BATTERY, MMC3_WRITES,
        [14, 9, 5, 15], [31, 29, 17, 3, 10, 11, 20, 21], "AABB",
    ),
    "axrom": Case(7, 128, 0, 0, [(CLEAR, 0x12)], banks(8, 4), banks(0, 8), "BBBB"),
    "action53": Case(
        28, 256, 0, 0, action53(0x80, 0x1F) + action53(0x81, 3) + action53(0, 2) + action53(1, 1),
        [10, 11, 14, 15], banks(16, 8), "AABB", [action53(0, bank) for bank in range(4)],
    ),
    "unrom512": Case(
        30, 128, 0, VERTICAL | BATTERY, [*flashing(30), (0xC000, 0x44)],
        [8, 9, 14, 15], banks(16, 8), "ABAB", [[(0xC000, bank << 5)] for bank in range(4)], False,
    ),
    "bnrom": Case(34, 128, 0, 0, [(CLEAR, 3)], banks(12, 4), banks(0, 8), "AABB"),
    "nina001": Case(
        34, 64, 32, VERTICAL, [(0x7FFD, 1), (0x7FFE, 6), (0x7FFF, 3)],
        banks(4, 4), banks(24, 4) + banks(12, 4), "ABAB",
    ),
    "gxrom": Case(66, 128, 32, 0, [(CLEAR, 0x21)], banks(8, 4), banks(8, 8), "AABB"),
    "gtrom": Case(
        111, 128, 0, 0, [*flashing(111), (0x5000, 0x32)],
        banks(8, 4), banks(8, 8), "ABCD", [[(0x5000, bank << 4)] for bank in range(2)], False,
    ),
}
# fmt: on
PRG_RAM = bytes(range(256)) * 31  # short of the page that holds NINA-001's registers


class CaseBoard(Board):
    """A board whose vectors lead to the program, in every bank."""

    def __init__(self, case):
        prg = bytearray(numbered(case.prg_kib))
        vectors = b"".join(AT[name].to_bytes(2, "little") for name in ("nmi", "idle", "irq"))
        for end in range(8 * KIB, len(prg) + 1, 8 * KIB):
            prg[end - len(vectors) : end] = vectors
        self.rom = image(case.mapper, bytes(prg), numbered(case.chr_kib), case.flags)
        self.nes = Console(self.rom, video=False)

    def write_all(self, writes):
        for address, value in writes:
            self.write(address, value)


def file_of(name):
    return FOLDER / f"{name}.state.gz"


def thaw(name):
    board = CaseBoard(CASES[name])
    board.nes.load_state(gzip.decompress(file_of(name).read_bytes()))
    return board


def freeze(case):
    board = CaseBoard(case)
    nes = board.nes
    if case.has_prg_ram:
        nes.memory[0x6000 : 0x6000 + len(PRG_RAM)] = PRG_RAM
    if not case.chr_kib:
        for bank, writes in enumerate(case.chr_ram_writes):
            board.write_all(writes)
            nes.ppu_memory[:0x2000] = numbered(32)[bank * 8 * KIB :][: 8 * KIB]
    board.write_all(case.writes)
    for table, letter in enumerate(case.nametables):
        nes.ppu_memory[0x2000 + table * KIB] = ord(letter)

    nes.memory[AT["start"] : AT["start"] + len(CODE)] = CODE
    nes.registers = replace(nes.registers, pc=AT["start"])
    nes.run_frames(3)
    if case.mapper == 4:
        board.write_all([(0xC001, 0), (0xE001, 0)])
    while nes.ppu_position[0] != FROZEN_LINE:
        nes.step()
    return nes.save_state()


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, case in CASES.items():
        if not file_of(name).exists():
            file_of(name).write_bytes(gzip.compress(freeze(case), mtime=0))
            print(f"froze {name}")
