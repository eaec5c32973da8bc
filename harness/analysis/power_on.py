"""Replays a movie as other consoles would start, and finds where the game then differs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from emu import Console, PowerOn
from harness.analysis.calls import Moment, watch
from harness.analysis.hazards import Finding
from harness.analysis.origins import find_origin
from harness.game.build import Build
from harness.game.symbols.banks import on_reaching
from harness.movies import Movie
from harness.support.errors import CrashError

CHECK = "power-on"
ADDRESSES = 0x8000
STACK_PAGE = slice(0x100, 0x200)  # interrupts leave their return addresses here

Ram = NDArray[np.uint8]


def other_power_ons(usual: PowerOn) -> list[PowerOn]:
    """Each differs from the usual one in a single way."""
    fills = [replace(usual, ram=ram) for ram in ("zeros", "ones", "random")]
    alignments = [replace(usual, alignment=alignment) for alignment in range(4)]
    return [other for other in fills + alignments if other != usual]


def find_dependence(
    build: Build, movie: Movie, usual: PowerOn, ignored: frozenset[int]
) -> list[Finding]:
    """The first difference under each other power-on. They run side by side, to store nothing."""
    compared = _compared_bits(build, ignored)
    console = build.console(usual)
    usual_fill, sampler = _ram(console), _Sampler(build, console)
    others = [_Other(build, movie, usual, other) for other in other_power_ons(usual)]
    with sampler.hooked():
        for frame in watch(build, console, movie):
            expected = sampler.take()
            for other in others:
                if other.finding is None:
                    # Between updates RAM is in mid-change, and timing alone would show.
                    other.follow(
                        frame.number, expected if frame.updated else None, usual_fill, compared
                    )
    return [other.finding for other in others if other.finding]


class _Other:
    """The replay under one other power-on."""

    def __init__(self, build: Build, movie: Movie, usual: PowerOn, power_on: PowerOn) -> None:
        self._build, self._movie, self._power_on = build, movie, power_on
        self._change = _change(usual, power_on)
        console = build.console(power_on)
        self._fill = _ram(console)
        self._samples = _samples(build, console, movie)
        self.finding: Finding | None = None

    def follow(self, frame: int, expected: Ram | None, usual_fill: Ram, compared: Ram) -> None:
        try:
            got = next(self._samples)
        except CrashError as error:
            self._found(frame, error.cause)
            return
        if expected is None:
            return
        if got is None:
            self._found(frame, "the game misses an update")
            return
        touched = (expected != usual_fill) | (got != self._fill)  # the rest is meant to differ
        for at in np.flatnonzero((expected ^ got) & compared * touched)[:1].tolist():
            what = f"{self._build.code.variable_name(at)} is {got[at]} instead of {expected[at]}"
            writer = find_origin(self._build, self._movie, self._power_on, {at: 0xFF}, frame)
            self._found(frame, what, writer.moment if writer else None)

    def _found(self, frame: int, what: str, moment: Moment | None = None) -> None:
        self.finding = Finding(CHECK, frame, f"with {self._change}, {what}", moment)


class _Sampler:
    """Reads RAM when a trace would."""

    def __init__(self, build: Build, console: Console) -> None:
        self._console = console
        self._label = build.layout.sample_at if build.layout else None
        self._sample: Ram | None = None

    def hooked(self) -> AbstractContextManager[None]:
        return on_reaching(self._console, self._label, self._read) if self._label else nullcontext()

    def take(self) -> Ram | None:
        if self._label is None:
            self._read()
        sample, self._sample = self._sample, None
        return sample

    def _read(self) -> None:
        self._sample = _ram(self._console)


def _samples(build: Build, console: Console, movie: Movie) -> Iterator[Ram | None]:
    sampler = _Sampler(build, console)
    with sampler.hooked():
        for _ in movie.play(console):
            yield sampler.take()


def _ram(console: Console) -> Ram:
    """By address, with zeros where there is none."""
    cartridge_ram = console.memory[0x6000:0x8000] if console.cartridge.prg_ram_size else b""
    ram = console.memory[:0x800].ljust(0x6000, b"\0") + cartridge_ram
    return np.frombuffer(ram.ljust(ADDRESSES, b"\0"), np.uint8)


def _compared_bits(build: Build, ignored: frozenset[int]) -> Ram:
    bits = np.zeros(ADDRESSES, np.uint8)
    if build.layout:
        for column in build.layout.columns:
            for slot in range(column.slots):
                for address, mask in column.bits_of(slot).items():
                    bits[address] |= mask
    else:
        bits[:] = 0xFF
        bits[STACK_PAGE] = 0
    bits[list(ignored)] = 0
    return bits


def _change(usual: PowerOn, other: PowerOn) -> str:
    return f"ram={other.ram}" if other.ram != usual.ram else f"alignment={other.alignment}"
