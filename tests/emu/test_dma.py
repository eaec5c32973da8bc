"""OAM and DMC DMA, the open bus, and the pads. Even cycles are gets and odd cycles puts."""

import pytest

from emu import Button, Console
from tests import tiny
from tests.emu.helpers import at_cycle, run, timed

# At the slowest rate the DMC wants a byte every 8 x 428 cycles, first on this put cycle.
RELOAD = 8 * 428 + 1
LONG_SAMPLE = "lda #1 | sta $4013 | lda #$10 | sta $4015"  # 12 cycles, and 3 for the first fetch
SAMPLE = 0x5A
PRG = bytes([SAMPLE]) * 0x8000


def playing_at(cycle):
    return at_cycle(cycle, LONG_SAMPLE, 12 + 3)


def trace(source, cycles):
    """The bus from the label `start` on."""
    nes = Console(tiny.rom(source + "\nloop: jmp loop", prg=PRG))
    nes.run_until(tiny.assemble(source)[1]["start"], max_cycles=100_000)
    with nes.record_bus() as accesses:
        while len(accesses) < cycles:
            nes.step()
    return accesses[:cycles]


@pytest.mark.parametrize(("write_cycle", "stolen"), [(100, 513), (101, 514)])
def test_oam_dma_waits_for_a_get_cycle(write_cycle, stolen):
    assert timed(f"{at_cycle(write_cycle - 3)} start: sta $4014 | nop") == 4 + stolen + 2


def test_oam_dma_starts_at_the_oam_address_and_drops_three_attribute_bits():
    fill = "ldx #0 | fill: txa | sta $200,x | inx | bne fill"
    nes = run(f"{fill} | lda #4 | sta $2003 | lda #2 | sta $4014 | nop")
    assert nes.oam == bytes((i - 4) & (0xE3 if i % 4 == 2 else 0xFF) for i in range(256))


@pytest.mark.parametrize("write_cycle", [100, 101])
def test_starting_a_sample_steals_three_cycles(write_cycle):
    assert timed(f"{at_cycle(write_cycle - 5)} lda #$10 | start: sta $4015 {'| nop' * 4}") == 15


def test_a_reload_steals_four_cycles_repeating_the_halted_read():
    accesses = trace(f"{playing_at(RELOAD - 3)} start: lda $0123", 8)
    assert [each.address for each in accesses[3:]] == [0x123, 0x123, 0x123, 0xC001, 0x123]


def test_a_write_puts_the_halt_off_and_saves_the_alignment_cycle():
    assert timed(f"{playing_at(RELOAD - 3)} start: sta $0123 | nop") == 4 + 3 + 2


def test_a_reload_during_oam_dma_costs_two_cycles():
    assert timed(f"{playing_at(RELOAD - 100)} start: sta $4014 | nop") == 4 + 513 + 2 + 2


@pytest.mark.parametrize(("early", "stolen"), [(0, 3), (1, 4), (2, 1), (3, 1), (4, 0), (5, 0)])
def test_stopping_a_sample_just_before_its_reload_aborts_it(early, stolen):
    source = f"{playing_at(RELOAD - early - 5)} lda #0 | start: sta $4015 {'| nop' * 6}"
    assert timed(source) == 16 + stolen


@pytest.mark.parametrize(("early", "stolen"), [(7, 3), (8, 4), (9, 4), (10, 3)])
def test_a_sample_that_ends_just_before_a_reload_aborts_it(early, stolen):
    source = f"{at_cycle(RELOAD - early - 5)} lda #$10 | start: sta $4015 {'| nop' * 8}"
    assert timed(source) == 20 + stolen


def test_the_sample_byte_stays_on_the_open_bus():
    assert run(f"{playing_at(RELOAD - 3)} lda $5000", rom={"prg": PRG}).registers.a == SAMPLE


def test_the_sample_byte_does_not_reach_the_internal_bus():
    nes = run(f"{playing_at(RELOAD - 3)} lda $4015", rom={"prg": b"\xff" * 0x8000})
    assert nes.registers.a == 0x10


def test_an_unmapped_read_gives_the_last_byte_on_the_bus():
    assert run("ldy #$10 | lda $50F8,y").registers.a == 0x50


def test_reading_4015_leaves_the_external_bus_alone():
    playing = "lda #1 | sta $4015 | lda #8 | sta $4003"
    assert run(f"{playing} | ldx #$16 | lda $40FF,x").registers.a == 0x40


def test_oam_dma_cannot_read_the_2a03s_registers_while_the_cpu_is_elsewhere():
    nes = run(f"{tiny.delay(30000)} lda #$40 | sta $4014 | lda $4015")
    assert nes.registers.a & 0x40


def test_a_halt_before_an_unstable_store_drops_the_high_byte_mask():
    def stored(cycle):
        return run(f"{playing_at(cycle)} ldx #$FF | ldy #0 | shx $0200,y").memory[0x200]

    assert (stored(RELOAD - 100), stored(RELOAD - 7)) == (0x03, 0xFF)


STROBE = "lda #1 | sta $4016 | lda #0 | sta $4016"  # 12 cycles


def read_pad(before, buttons, port=0, count=10):
    source = f"{before} | ldy #0 | next: lda {0x4016 + port} | sta $10,y | iny | cpy #{count}"
    source += "| bne next | done: jmp done"
    nes = Console(tiny.rom(source, prg=PRG))
    nes.set_buttons(buttons, port)
    nes.run_until(tiny.assemble(source)[1]["done"], max_cycles=100_000)
    assert {byte & 0xFE for byte in nes.memory[0x10 : 0x10 + count]} == {0x40}
    return [byte & 1 for byte in nes.memory[0x10 : 0x10 + count]]


@pytest.mark.parametrize("port", [0, 1])
def test_a_pad_reports_its_eight_buttons_and_then_ones(port):
    assert read_pad(STROBE, Button.B | Button.LEFT, port) == [0, 1, 0, 0, 0, 0, 1, 0, 1, 1]


def test_a_pad_repeats_a_while_strobed():
    assert read_pad("lda #1 | sta $4016", Button.A) == [1] * 10


def test_back_to_back_reads_shift_once():
    before = f"{STROBE} | ldx #0 | asl $4016,x"  # reads twice, and writes even numbers
    assert read_pad(before, Button.B, count=2) == [1, 0]


def test_a_dmc_fetch_makes_the_game_miss_a_button():
    before = f"{playing_at(RELOAD - 17)} {STROBE}"
    assert read_pad(before, Button.B, count=2) == [1, 0]


@pytest.mark.parametrize(("high_on", "strobed"), [(100, 1), (101, 0)])
def test_a_one_cycle_strobe_counts_only_on_a_get_cycle(high_on, strobed):
    # After eight reads $4016 gives $41, so DEC writes $41 and then $40.
    empty = at_cycle(high_on - 4, "lda $4016 |" * 8, 32)
    assert read_pad(f"{empty} dec $4016", 0, count=1) == [1 - strobed]


@pytest.mark.parametrize(("cpu_reads", "expected"), [("$4000", 0x41), ("$5000", SAMPLE)])
def test_a_sample_address_picks_a_register_while_the_cpu_is_among_them(cpu_reads, expected):
    # The fetch of $C016 finds the pad, which has only ones left to give.
    setup = "lda #2 | sta $4013 | lda #$10 | sta $4015 |" + "bit $4016 |" * 8
    cycle = RELOAD + 0x15 * 8 * 428 - 3
    source = at_cycle(cycle, setup, 12 + 3 + 32 + 0x15 * 4) + f"start: lda {cpu_reads}"
    (fetch,) = [each for each in trace(source, 12) if each.address >> 8 == 0xC0]
    assert fetch[:2] == (0xC016, expected)
