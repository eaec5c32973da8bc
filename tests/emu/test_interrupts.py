"""Where the CPU polls, and the races between BRK, IRQ, NMI and the vblank flag."""

import pytest

from emu import Console, PowerOn
from tests import tiny
from tests.emu.helpers import VBLANK_CYCLE, at_cycle, run

# The frame counter runs from cycle 0, so its IRQ is raised as this cycle starts.
FRAME_IRQ = 29828
PENDING_IRQ = tiny.delay(30000)
RECORD_X = "| loop: jmp loop | irq: stx $10 | done: jmp done"


@pytest.mark.parametrize(
    ("enabling", "instructions_first"),
    [
        ("cli", 1),
        ("lda #0 | pha | plp", 1),
        ("lda #>next | pha | lda #<next | pha | lda #0 | pha | rti | next:", 0),
    ],
)
def test_clearing_i_lets_one_more_instruction_run_except_in_rti(enabling, instructions_first):
    nes = run(f"{PENDING_IRQ} ldx #0 | {enabling} | inx | inx | inx {RECORD_X}")
    assert nes.memory[0x10] == instructions_first


def test_an_irq_gets_in_between_cli_and_sei_and_finds_i_set():
    nes = run(f"{PENDING_IRQ} ldx #0 | cli | sei | inx {RECORD_X}")
    assert nes.memory[0x10] == 0
    assert nes.memory[0x1FB] & 0x14 == 0x04


@pytest.mark.parametrize(("first_cycle", "instructions_first"), [(0, 1), (-1, 2), (-2, 2), (-3, 3)])
def test_an_irq_must_come_before_the_last_cycle(first_cycle, instructions_first):
    source = at_cycle(FRAME_IRQ + first_cycle - 2, setup="cli", setup_cycles=2)
    nes = run(f"{source} ldx #0 | inx | inx | inx | inx {RECORD_X}")
    assert nes.memory[0x10] == instructions_first


@pytest.mark.parametrize(("instruction", "delayed"), [("bit $00", 0), ("beq _pc + 2", 1)])
def test_a_taken_branch_does_not_poll_in_its_extra_cycle(instruction, delayed):
    source = at_cycle(FRAME_IRQ - 3, setup="cli", setup_cycles=2)
    nes = run(f"{source} ldx #0 | {instruction} | inx | inx {RECORD_X}")
    assert nes.memory[0x10] == delayed


NMI_ON = "lda #$80 | sta $2000"


def with_nmi_on(cycle):
    return at_cycle(cycle, setup=tiny.delay(30000) + "bit $2002 |" + NMI_ON, setup_cycles=30010)


@pytest.mark.parametrize("early", range(-2, 8))
def test_an_nmi_takes_over_a_brk_until_its_vector_is_chosen(early):
    source = with_nmi_on(VBLANK_CYCLE[1] - early)
    nes = run(f"{source} brk | nop | irq: inc $10 | inc $11 | nmi: nop | done: jmp done")
    hijacked = -1 <= early <= 3  # from the cycle after the last poll, to the BRK's fourth
    pushed_by_nmi = nes.memory[0x101 + nes.registers.s]
    assert bool(pushed_by_nmi & 0x10) == hijacked
    # Once the vector is chosen, the BRK handler's first instruction runs whatever happens.
    assert nes.memory[0x10] == (early > 3)


def status_race(dots_after_flag):
    """Reads $2002 so many dots after vblank is set. Returns the flag, and whether an NMI came."""
    for frame in (1, 2, 3):  # a frame is not a whole number of cycles, so one of three fits
        cycle, spare = divmod((241 + 262 * frame) * 341 + 1 + dots_after_flag, 3)
        if not spare:
            break
    setup = at_cycle(cycle - 200) + "bit $2002 |" + NMI_ON
    nes = run(
        f"{setup} | {tiny.delay(187)} ldy $2002 | nop | nop | done: jmp done | nmi: inc $10 | rti"
    )
    return nes.registers.y >> 7, nes.memory[0x10]


@pytest.mark.parametrize(
    ("dots", "flag", "nmi"), [(-1, 0, 1), (0, 0, 0), (1, 1, 0), (2, 1, 0), (3, 1, 1)]
)
def test_reading_status_as_vblank_begins_loses_the_flag_or_the_nmi(dots, flag, nmi):
    assert status_race(dots) == (flag, nmi)


def test_each_enabling_during_vblank_is_a_new_nmi_after_one_more_instruction():
    toggle = "ldx #0 | stx $2000 | sta $2000 | inx | inx"
    source = f"{at_cycle(VBLANK_CYCLE[1] + 10)} lda #$80 | {toggle} | sta $2000 | {toggle}"
    nes = run(f"{source} | done: jmp done | nmi: inc $10 | stx $11 | rti")
    assert nes.memory[0x10:0x12] == bytes([2, 1])


@pytest.mark.parametrize("alignment", range(4))
def test_there_is_one_nmi_a_frame_in_every_alignment(alignment):
    source = f"{tiny.WARM_UP} {NMI_ON} | loop: jmp loop | nmi: inc $10 | rti"
    nes = Console(tiny.rom(source), power_on=PowerOn(alignment=alignment))
    nes.run_frames(10)
    nes.step(5)
    before = nes.memory[0x10]
    nes.run_frames(100)
    nes.step(5)
    assert nes.memory[0x10] - before == 100
