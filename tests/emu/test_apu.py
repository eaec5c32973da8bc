"""The APU: what the CPU sees to the cycle, and what comes out of the speaker."""

import numpy as np
import pytest

from emu import SAMPLE_RATE, Console
from emu.core.apu.mixer import FULL_SCALE, mix
from tests import tiny
from tests.emu.helpers import at_cycle, run
from tests.outside import outside_rom

CPU_HZ = 1_789_772.7
HALF_FRAME = 14913


def stores(**registers):
    """`stores(r15=1)` writes 1 to $4015, in six cycles."""
    return "".join(f"lda #{value} | sta $40{name[1:]}\n" for name, value in registers.items())


def status_at(cycle, setup="", setup_cycles=0):
    return run(f"{at_cycle(cycle - 3, setup, setup_cycles)} lda $4015").registers.a


@pytest.mark.parametrize(("write_cycle", "restart"), [(101, 104), (100, 104), (102, 106)])
def test_the_frame_irq_follows_a_write_by_29828_cycles_from_the_next_get(write_cycle, restart):
    setup = at_cycle(write_cycle - 5) + stores(r17=0)
    flags = [status_at(restart + wait, setup, write_cycle - 6) & 0x40 for wait in (29827, 29828)]
    assert flags == [0, 0x40]


def test_an_inhibited_flag_still_shows_for_two_cycles():
    flags = [status_at(16 + wait, stores(r17=0x40), 6) >> 6 for wait in range(29827, 29831)]
    assert flags == [0, 1, 1, 0]


def test_five_step_mode_raises_no_irq():
    assert status_at(80000, stores(r17=0x80), 6) == 0


@pytest.mark.parametrize(("first_read", "second_read"), [(30000, 0x40), (30001, 0)])
def test_reading_clears_the_flag_on_the_next_get_cycle(first_read, second_read):
    nes = run(f"{at_cycle(first_read - 7)} ldx #0 | lda #0 | slo $4015,x")
    assert nes.registers.a >> 1 == second_read


TWO_HALVES = stores(r15=1, r03=0x18)


def test_a_length_counter_ends_on_its_half_frame():
    assert [status_at(cycle, TWO_HALVES, 12) & 1 for cycle in (29828, 29829)] == [1, 0]


def test_five_step_mode_clocks_lengths_at_once():
    assert status_at(100, TWO_HALVES + stores(r17=0x80) * 2, 24) == 0


@pytest.mark.parametrize(("early", "halted"), [(2, 1), (1, 0)])
def test_a_halt_in_the_cycle_of_the_clock_is_too_late(early, halted):
    setup = at_cycle(29829 - early - 5, TWO_HALVES, 12) + stores(r00=0x20)
    assert status_at(29900, setup, 29829 - early - 6) & 1 == halted


@pytest.mark.parametrize(("early", "reloaded"), [(2, 1), (1, 0), (0, 1)])
def test_a_reload_in_the_cycle_of_the_clock_is_lost(early, reloaded):
    setup = at_cycle(HALF_FRAME - early - 5, TWO_HALVES, 12) + stores(r03=0)
    assert status_at(29900, setup, HALF_FRAME - early - 6) & 1 == reloaded


def test_a_disabled_channel_takes_no_length():
    assert status_at(100, stores(r15=0x0A, r03=8, r07=8, r0B=8, r0F=8), 30) == 0x0A


@pytest.mark.parametrize(("control", "status"), [(0x0F, 0), (0x8F, 0x80), (0xCF, 0x10)])
def test_a_sample_ends_interrupts_or_loops(control, status):
    assert status_at(12000, stores(r10=control, r13=1, r15=0x10), 18) == status


def test_reset_silences_the_channels_and_keeps_the_frame_counters_mode():
    nes = run(stores(r17=0x80, r15=1, r03=8) + "nop")
    assert nes.memory[0x4015] & 1
    done = nes.registers
    nes.reset()
    nes.registers = done
    nes.run_frames(3)
    assert nes.memory[0x4015] & 0x5F == 0


# Sound


def sound(prg=None, frames=70, skip=10, **registers):
    nes = Console(tiny.rom(stores(**registers) + "loop: jmp loop", prg=prg), audio=True)
    nes.run_frames(skip)
    nes.take_audio()
    nes.run_frames(frames - skip)
    return nes.take_audio().astype(float)


def spectrum(samples):
    size = 8 * len(samples)
    levels = np.abs(np.fft.rfft(samples * np.blackman(len(samples)), size))
    return np.fft.rfftfreq(size, 1 / SAMPLE_RATE), levels


def pitch(samples):
    hertz, levels = spectrum(samples)
    return hertz[levels.argmax()]


def harmonics(samples, fundamental, count):
    """Each one's strength against the first, with the console's filters taken back out."""
    hertz, levels = spectrum(samples)
    wanted = fundamental * np.arange(1, count + 1)
    found = np.array([levels[np.abs(hertz - each) < 5].max() for each in wanted])
    gains = wanted / np.hypot(wanted, 90) * wanted / np.hypot(wanted, 440) / np.hypot(wanted, 14000)
    return found / gains / (found / gains)[0]


def pulse(period, duty=2, control=0x3F, sweep=8, **options):
    return sound(
        r15=1, r00=duty << 6 | control, r01=sweep, r02=period & 255, r03=period >> 8, **options
    )


def test_samples_come_at_48_khz_and_only_if_asked_for():
    rom = tiny.rom("loop: jmp loop")
    loud, mute = Console(rom, audio=True), Console(rom)
    for nes in (loud, mute):
        nes.run_frames(120)
    samples = loud.take_audio()
    assert len(samples) == pytest.approx(loud.cycle / CPU_HZ * SAMPLE_RATE, abs=1)
    assert samples.dtype == np.int16
    assert not samples.any()
    assert len(loud.take_audio()) == len(mute.take_audio()) == 0


@pytest.mark.parametrize("period", [40, 253, 400])
def test_pulse_pitch(period):
    assert pitch(pulse(period)) == pytest.approx(CPU_HZ / 16 / (period + 1), abs=0.3)


def test_the_second_pulse_has_the_same_pitch():
    assert pitch(sound(r15=2, r04=0xBF, r06=253, r07=0)) == pytest.approx(440.4, abs=0.3)


@pytest.mark.parametrize(("duty", "width"), [(0, 1 / 8), (1, 1 / 4), (2, 1 / 2), (3, 3 / 4)])
def test_pulse_duty(duty, width):
    order = np.arange(1, 9)
    ideal = np.abs(np.sin(np.pi * order * width)) / order / np.sin(np.pi * width)
    assert harmonics(pulse(253, duty), CPU_HZ / 16 / 254, 8) == pytest.approx(ideal, abs=0.015)


def test_a_high_note_does_not_alias():
    hertz, levels = spectrum(pulse(12))  # 8.6 kHz, whose fifth harmonic would fold to 5 kHz
    assert levels[(hertz > 100) & (hertz < 8000)].max() < levels.max() / 1000  # 60 dB


@pytest.mark.parametrize(("period", "sweep"), [(7, 8), (0x400, 0)])
def test_the_sweep_unit_mutes_a_pulse_out_of_range(period, sweep):
    assert not pulse(period, sweep=sweep).any()


def test_a_sweep_raises_the_pitch():
    period = 400
    for _ in range(-(-2 * 30 // 8)):  # every eighth half frame, from the first
        period -= (period >> 4) + 1
    samples = pulse(400, sweep=0xFC, skip=30, frames=32)
    assert pitch(samples) == pytest.approx(CPU_HZ / 16 / (period + 1), rel=0.01)


def test_an_envelope_fades_in_fifteen_steps():
    samples = sound(r15=1, r00=0x8F, r02=100, r03=8, skip=0, frames=70)
    steps = [np.std(samples[3200 * step + 600 :][:2400]) for step in range(16)]
    assert steps == sorted(steps, reverse=True)
    assert steps[14] > 100 > 1 > steps[15]


def test_the_triangle_is_an_octave_lower_with_odd_harmonics():
    samples = sound(r15=4, r08=0xFF, r0A=126, r0B=0)
    assert pitch(samples) == pytest.approx(CPU_HZ / 32 / 127, abs=0.3)
    assert harmonics(samples, CPU_HZ / 32 / 127, 5)[2::2] == pytest.approx(
        [1 / 9, 1 / 25], abs=0.01
    )


def test_the_linear_counter_stops_the_triangle():
    samples = sound(r15=4, r08=24, r0A=126, r0B=8, skip=0, frames=20)
    assert np.std(samples[4000:4700]) > 1000 > 5 > np.std(samples[5600:])


@pytest.mark.parametrize(("mode", "periodic"), [(0x80, True), (0, False)])
def test_short_noise_repeats_every_93_steps(mode, periodic):
    samples = sound(r15=8, r0C=0x3F, r0E=mode | 8, r0F=0)
    lag = round(93 * 202 / CPU_HZ * SAMPLE_RATE)
    assert (np.corrcoef(samples[lag:], samples[:-lag])[0, 1] > 0.95) == periodic


def test_the_dmc_plays_its_sample_at_its_rate():
    samples = sound(prg=b"\xff\x00" * 0x4000, r10=0x4F, r11=40, r13=0xFF, r15=0x10, frames=25)
    assert pitch(samples) == pytest.approx(CPU_HZ / 54 / 16, abs=1)


@pytest.mark.parametrize("levels", [(15, 0, 0, 0), (30, 15, 15, 127), (1, 7, 3, 64), (0, 0, 1, 0)])
def test_the_mix_follows_the_resistor_networks(levels):
    pulses, triangle, noise, dmc = levels
    others = triangle / 8227 + noise / 12241 + dmc / 22638
    ideal = 95.88 * pulses / (8128 + 100 * pulses) + 159.79 * others / (1 + 100 * others)
    assert mix(*levels) == pytest.approx(FULL_SCALE * ideal, abs=2)


@pytest.mark.parametrize(("channel", "seconds"), [("square", 15), ("triangle", 9), ("dmc", 11)])
def test_the_dmc_cancels_each_channel_in_the_mixer_roms(channel, seconds):
    nes = Console(outside_rom(f"apu_mixer/{channel}.nes"), video=False, audio=True)
    nes.run_frames(60 * seconds)
    samples = nes.take_audio()[: seconds * SAMPLE_RATE].astype(float)
    quarters = samples[: len(samples) // 12000 * 12000].reshape(-1, 12000).std(axis=1)
    beep, test = quarters[14:16].max(), quarters[17:]
    assert 0 < test.max() < beep / 20
