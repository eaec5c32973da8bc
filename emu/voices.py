"""Says what each sound channel is set to play, whether or not its waveform is being made."""

from typing import NamedTuple

from emu.core.apu.apu import Apu
from emu.core.apu.pulse import Pulse
from emu.core.apu.units import Envelope

SWEEP_ON, SWEEP_SHIFT = 0x80, 0x07
SHORTEST_PULSE = 8  # a shorter period mutes the channel
FULL_VOLUME = 15


class Voice(NamedTuple):
    period: int | None
    """The timer's, or the rate's number. None while the sweep unit moves it."""
    volume: int | None
    """None while the envelope unit moves it."""
    timbre: int
    """A pulse's duty, 1 for the noise's short mode, or the length of the DMC's sample."""


def voices_of(apu: Apu) -> dict[str, Voice | None]:
    triangle, noise, dmc = apu.triangle, apu.noise, apu.dmc
    return {
        "pulse1": _pulse(apu.pulse1),
        "pulse2": _pulse(apu.pulse2),
        "triangle": (
            Voice(triangle.period, FULL_VOLUME, 0)
            if triangle.length.count and triangle.linear
            else None
        ),
        "noise": _shaped(noise.rate, noise.envelope, noise.short) if noise.length.count else None,
        "dmc": Voice(dmc.rate, FULL_VOLUME, dmc.sample_length) if dmc.remaining else None,
    }


def _pulse(pulse: Pulse) -> Voice | None:
    if not pulse.length.count or pulse.period < SHORTEST_PULSE:
        return None
    sweeps = pulse.sweep & SWEEP_ON and pulse.sweep & SWEEP_SHIFT
    return _shaped(None if sweeps else pulse.period, pulse.envelope, pulse.duty)


def _shaped(period: int | None, envelope: Envelope, timbre: int) -> Voice | None:
    if not envelope.constant:
        return Voice(period, None, int(timbre))
    return Voice(period, envelope.setting, int(timbre)) if envelope.setting else None
