"""A program that works every register of a board all through the picture, and never settles."""

import random

import pytest

from emu import Console, Shortcut
from emu.core.mappers import MAPPERS
from tests.emu.mappers.kit import (
    BATTERY,
    FOUR_SCREEN,
    KIB,
    erasing,
    flash_command,
    flash_writes,
    image,
    programming,
)
from tests.tiny import WARM_UP, assemble

PROGRAM = 0x0200  # in RAM, where no bank switch can take it away

# Mapper, KiB of PRG and of CHR ROM, and header flags.
BOARDS = {
    "NROM": (0, 32, 8, 0),
    "SKROM": (1, 256, 128, BATTERY),
    "SXROM": (1, 512, 0, BATTERY),
    "UxROM": (2, 128, 0, 0),
    "CNROM": (3, 32, 32, 0),
    "MMC3": (4, 128, 128, BATTERY),
    "AxROM": (7, 128, 0, 0),
    "Action 53": (28, 512, 0, 0),
    "UNROM 512": (30, 512, 0, BATTERY | FOUR_SCREEN),
    "BNROM": (34, 128, 0, 0),
    "NINA-001": (34, 64, 64, 0),
    "GxROM": (66, 128, 32, 0),
    "GTROM": (111, 512, 0, 0),
}
REGISTERS = [0x5000, 0x6001, 0x7FFD, 0x7FFE, 0x7FFF]
REGISTERS += [page | odd for page in (0x8000, 0xA000, 0xC000, 0xE000) for odd in (0, 1)]
each_board = pytest.mark.parametrize("name", BOARDS)


def program(mapper, rng):
    """Each write's value depends on all that was read before, so a slip spreads."""
    lines = [WARM_UP, "lda #$40 | sta $4017 | lda #$08 | sta $2000 | lda #$1E | sta $2001 | cli"]
    lines.append("loop: inc $01 | lda $00 | sta $2005")
    for _ in range(50):
        source = rng.choice([0x6001, rng.randrange(0x8000, 0xFF00)])
        mask = rng.choice([0xFF, 0x7F, 0x7F, 0x7F])  # bit 7 resets an MMC1
        lines.append(f"ldx $01 | lda {source},x | adc $00 | sta $00 | and #{mask}")
        lines.append(f"sta {rng.choice(REGISTERS)} | jsr pause")
    if mapper in (30, 111):
        steps = erasing(0x11000) + programming(0x11234, 0x5A) + flash_command(0x90) + [(0, 0xF0)]
        for step in steps:
            lines += [f"lda #{value} | sta {at}" for at, value in flash_writes(mapper, *step)]
    lines.append("jmp loop | pause: ldy #40 | wait: dey | bne wait | rts")
    lines.append("irq: inc $00 | sta $E000 | rti")
    return assemble("\n".join(lines), PROGRAM)


def start(name, shortcuts=Shortcut.ALL):
    mapper, prg_kib, chr_kib, flags = BOARDS[name]
    rng = random.Random(name)
    code, labels = program(mapper, rng)
    vectors = b"".join(at.to_bytes(2, "little") for at in (PROGRAM, PROGRAM, labels["irq"]))
    prg = b"".join(rng.randbytes(16 * KIB - 6) + vectors for _ in range(prg_kib // 16))
    rom = image(mapper, prg, rng.randbytes(chr_kib * KIB), flags)
    nes = Console(rom, shortcuts=shortcuts)
    nes.memory[PROGRAM : PROGRAM + len(code)] = code
    video_ram = 0x2000 if chr_kib else 0
    nes.ppu_memory[video_ram:0x3000] = rng.randbytes(0x3000 - video_ram)
    nes.ppu_memory[0x3F00:0x3F20] = range(1, 33)
    nes.run_frames(3)
    return rom, nes


def test_no_mapper_is_left_out():
    assert {mapper for mapper, *_ in BOARDS.values()} == set(MAPPERS)


@each_board
def test_a_new_console_continues_from_a_state_exactly(name):
    rom, unbroken = start(name)
    _, relay = start(name)
    pictures = set()
    for steps in random.Random(0).choices(range(1, 6000), k=8):
        state = relay.save_state()
        relay = Console(rom)
        relay.load_state(state)
        for nes in (unbroken, relay):
            nes.run_frames(1)
            nes.step(steps)
        assert relay.save_state() == unbroken.save_state()
        assert (relay.screen == unbroken.screen).all()
        assert relay.battery == unbroken.battery
        pictures.add(relay.screen.tobytes())
    assert len(pictures) > 1


@pytest.mark.parametrize("name", ["SKROM", "UNROM 512", "GTROM"])
def test_a_state_may_fall_between_the_writes_of_one_command(name):
    rom, unbroken = start(name)
    _, relay = start(name)
    for _ in range(120):  # a lap of the program
        for nes in (unbroken, relay):
            with nes.record_bus() as accesses:
                while not any(each.written and each.address > 0x4020 for each in accesses[-2:]):
                    nes.step()
        state = relay.save_state()
        assert state == unbroken.save_state()
        relay = Console(rom)
        relay.load_state(state)


@each_board
def test_a_bank_switch_reaches_the_picture_at_the_same_dot_with_or_without_shortcuts(name):
    (_, fast), (_, plain) = start(name), start(name, Shortcut.NONE)
    for _ in range(8):
        fast.run_frames(1)
        plain.run_frames(1)
        assert (fast.screen == plain.screen).all()
        assert (fast.cycle, fast.memory[:0x800]) == (plain.cycle, plain.memory[:0x800])
