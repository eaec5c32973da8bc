"""Shared by the console's tests."""

import os
from unittest import mock

import numpy as np

from emu import Console, backend
from emu.palette import shades
from emu.state.format import unpack
from tests import tiny

RESET_CYCLES = 7
# The cycle in which the CPU first sees each vblank, while rendering has never been on.
VBLANK_CYCLE = [-(-((241 + 262 * frame) * 341 + 1) // 3) for frame in range(4)]


def interpreted(rom, **options):
    with mock.patch.dict(os.environ, {backend.SWITCH: "interpreted"}):
        return Console(rom, **options)


def run(source, *, console=Console, max_cycles=1_000_000, rom=None, **options):
    """Assemble a program, and run it until it falls off its end or reaches `done`."""
    if "done:" not in source:
        source += "\ndone: jmp done"
    nes = console(tiny.rom(source, **(rom or {})), **options)
    nes.run_until(tiny.assemble(source)[1]["done"], max_cycles=max_cycles)
    return nes


def state_of(nes):
    """Every saved field by name, so that a failed comparison says which differs."""
    state = unpack(nes.cartridge.sha256, nes.save_state())
    blocks = {name: bytes(block) for name, block in state.blocks.items()}
    return dict(zip(state.names, state.numbers, strict=True)) | blocks


def differences(a, b):
    if a.save_state() == b.save_state():
        return {}
    first, second = state_of(a), state_of(b)
    return {
        name: (value, second[name]) if isinstance(value, int) else "bytes differ"
        for name, value in first.items()
        if value != second[name]
    }


def at_cycle(cycle, setup="", setup_cycles=0):
    """Source for the top of a program, such that its next instruction starts on that cycle."""
    return f"{setup}\n{tiny.delay(cycle - RESET_CYCLES - setup_cycles)}"


def timed(source, **options):
    """The cycles that the source takes between its labels `start` and `done`."""
    source += "\ndone: jmp done" * ("done:" not in source)
    labels = tiny.assemble(source)[1]
    nes = Console(tiny.rom(source, **options))
    nes.run_until(labels["start"], max_cycles=1_000_000)
    return nes.run_until(labels["done"], max_cycles=1_000_000)


def to_rgb(colours, masks):
    """Arrays of the PPU's colours, as they look under those values of $2001."""
    return shades()[masks >> 5, np.where(masks & 1, colours & 0x30, colours)]
