"""The CPU against outside references: single instructions cycle by cycle, and nestest's log."""

import gzip
import json
import re
from dataclasses import replace

import pytest

from emu import Chips, Console, JamError, Registers
from emu.core.memory import KIB, PRG_RAM_START
from emu.core.opcodes import MODES, OPERATIONS, Mode, Op
from tests import tiny
from tests.emu.helpers import interpreted, run
from tests.emu.programs import JAMS
from tests.outside import outside_rom, shared_file

UNSTORED_FLAGS = 0x30
# The vectors describe another 6502 than the test ROMs do, in the seven unstable opcodes.
VECTOR_CHIP = Chips(magic=0xEE, stable_stores=True)


def all_ram(console):
    """The vectors assume 64 KiB of RAM, so give the page tables that, from a large cartridge."""
    nes = console(tiny.rom("", tail=[0, 0, 10]), video=False, chips=VECTOR_CHIP)
    memory = nes._machine.memory
    for page in range(64):
        memory.cpu_reads[page] = memory.cpu_writes[page] = PRG_RAM_START + page * KIB
    nes._machine.cpu.interrupt_mask = 0  # the frame IRQ would arrive between cases
    return nes, memoryview(memory.data)[PRG_RAM_START:]


def registers_of(state):
    values = {name: state[name] for name in ("a", "x", "y", "s", "pc")}
    return Registers(**values, p=state["p"] & ~UNSTORED_FLAGS | 0x20)


@pytest.mark.parametrize("console", [Console, interpreted])
def test_every_vector_matches_cycle_by_cycle(console):
    nes, ram = all_ram(console)
    with gzip.open(shared_file("data/cpu-vectors.jsonl.gz"), "rt") as lines:
        cases = [json.loads(line) for line in lines]
    assert len(cases) == 47_400
    with nes.record_bus() as accesses:
        for case in cases:
            nes.registers = registers_of(case["initial"])
            for address, value in case["initial"]["ram"]:
                ram[address] = value
            accesses.clear()
            nes.step()
            expected = [
                (address, value, kind == "write") for address, value, kind in case["cycles"]
            ]
            assert accesses == expected, case["name"]
            assert nes.registers == registers_of(case["final"]), case["name"]
            assert all(ram[address] == value for address, value in case["final"]["ram"])


def test_nestest_log_matches_on_every_line():
    rom = outside_rom("other/nestest.nes")
    lines = outside_rom("other/nestest.log").read_text().splitlines()
    assert len(lines) == 8991
    nes = Console(rom)
    nes.registers = replace(nes.registers, pc=0xC000)
    fields = r"(\w+) .*A:(\w+) X:(\w+) Y:(\w+) P:(\w+) SP:(\w+) PPU: *(\d+), *(\d+) CYC:(\d+)"
    for line in lines:
        found = re.fullmatch(fields, line).groups()
        pc, a, x, y, p, s = (int(text, 16) for text in found[:6])
        assert nes.registers == Registers(a, x, y, s, p, pc), line
        assert (*nes.ppu_position, nes.cycle) == tuple(map(int, found[6:])), line
        nes.step()


# What the vectors leave out.


def bus_cycles(source, skip=0):
    nes = Console(tiny.rom(source))
    nes.step(skip)
    with nes.record_bus() as accesses:
        nes.step()
    return [access.address for access in accesses]


def test_the_opcode_table_is_complete():
    assert len(OPERATIONS) == len(MODES) == 256
    assert set(OPERATIONS) == set(Op)
    assert set(MODES) == set(Mode)


def test_an_absolute_nop_reads_its_operand():
    assert bus_cycles(".byte $0C, $34, $02") == [0xE000, 0xE001, 0xE002, 0x0234]


@pytest.mark.parametrize("opcode", [0x1C, 0x3C, 0x5C, 0x7C, 0xDC, 0xFC])
def test_an_indexed_nop_pays_for_crossing_a_page(opcode):
    assert bus_cycles(f"ldx #1 | .byte {opcode}, $FE, $02", 1)[3:] == [0x02FF]
    assert bus_cycles(f"ldx #2 | .byte {opcode}, $FE, $02", 1)[3:] == [0x0200, 0x0300]


def test_the_decimal_flag_is_kept_but_does_nothing():
    nes = run("sed | clc | lda #$19 | adc #$01 | tax | sec | lda #$20 | sbc #$01")
    assert (nes.registers.x, nes.registers.a, nes.registers.p & 8) == (0x1A, 0x1F, 8)


@pytest.mark.parametrize(("chips", "expected"), [(Chips(), 0xFF), (Chips(magic=0xEE), 0xEE)])
def test_the_magic_constant_is_a_setting(chips, expected):
    assert run("lda #0 | lxa #$FF", chips=chips).registers.x == expected


@pytest.mark.parametrize(("chips", "stored"), [(Chips(), {0x100: 1}), (VECTOR_CHIP, {0x300: 4})])
def test_an_unstable_store_masks_its_own_address_across_a_page(chips, stored):
    ram = run("ldx #$05 | ldy #1 | shx $02FF,y", chips=chips).memory[:0x800]
    assert {address: value for address, value in enumerate(ram) if value} == stored


@pytest.mark.parametrize("opcode", list(JAMS))
def test_a_jam_is_reported_with_its_address_until_reset(opcode):
    nes = Console(tiny.rom(f"inc $10 | .byte {opcode}"))
    for _ in range(2):
        with pytest.raises(JamError, match=rf"opcode \${opcode:02X} at \$E002") as caught:
            nes.run_frames(10**9)
        assert caught.value.address == 0xE002
    nes.reset()
    nes.step()
    assert nes.memory[0x10] == 2


def test_power_on_and_reset_run_the_seven_cycle_sequence():
    nes = Console(tiny.rom("lda #5 | cli | loop: jmp loop"))
    assert (nes.cycle, nes.registers) == (7, Registers(0, 0, 0, 0xFD, 0x24, 0xE000))
    nes.step(2)
    with nes.record_bus() as accesses:
        nes.reset()
    addresses = [0xE003, 0xE003, 0x1FD, 0x1FC, 0x1FB, 0xFFFC, 0xFFFD]
    assert [(each.address, each.written) for each in accesses] == [(a, False) for a in addresses]
    assert nes.registers == Registers(5, 0, 0, 0xFA, 0x24, 0xE000)
