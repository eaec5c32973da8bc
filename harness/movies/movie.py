"""A movie, whichever kind of file it came from."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from emu import Console, JamError, PowerOn
from harness.support.errors import CrashError, HarnessError
from harness.support.text import open_input

FCEUX_START_OFFSET = 1
MAX_START_OFFSET = 600


class Input(NamedTuple):
    """What the player does during one frame. The pads hold `Button` bits."""

    pad1: int = 0
    pad2: int = 0
    reset: bool = False
    power: bool = False

    def apply(self, console: Console) -> None:
        if self.power:
            console.power_cycle()
        elif self.reset:
            console.reset()
        console.set_buttons(self.pad1, port=0)
        console.set_buttons(self.pad2, port=1)

    def run_frame(self, console: Console) -> None:
        self.apply(console)
        console.run_frames(1)


class Playback:
    """Feeds rows to a console that has just been switched on, as late as their emulator would.

    FCEUX takes a frame longer than the console to reach its first vblank, after a reset too. So
    for its movies the console stands still for a row, and every row keeps its number.
    """

    def __init__(self, console: Console, start_offset: int = 0) -> None:
        self._console = console
        self.start_offset = self.rows_to_wait = start_offset

    def run(self, row: Input) -> None:
        row.apply(self._console)
        if row.reset or row.power:
            self.rows_to_wait = self.start_offset
        if self.rows_to_wait > 0:
            self.rows_to_wait -= 1
        else:
            self._console.run_frames(1 - self.rows_to_wait)
            self.rows_to_wait = 0


@dataclass(frozen=True)
class Movie:
    path: Path
    rows: Callable[[], Iterator[Input]]
    """Streams the rows from the start, each time it is called."""
    ram: str | None = None
    """How RAM was filled at power-on, if the movie says."""
    seed: int = 0
    rom_md5: bytes | None = None
    start_offset: int = 0
    """Rows that pass after power-on or reset before the console runs; if negative, frames that
    it runs before the row."""
    states_offset: bool = False
    """Whether the file gives that, or it only follows from which emulator wrote the file."""
    rom_hashes: frozenset[bytes] = frozenset()
    """Other digests of the ROM, which BizHawk takes in more than one way."""

    def starting_at(self, start_offset: int | None) -> "Movie":
        return self if start_offset is None else replace(self, start_offset=start_offset)

    def play(self, console: Console) -> Iterator[Input]:
        """Gives each row once its frame has run."""
        playback = Playback(console, self.start_offset)
        for number, row in enumerate(self.rows()):
            try:
                playback.run(row)
            except JamError as error:
                raise CrashError(f"the game crashed: {error}", self.path, number) from error
            yield row

    def length(self) -> int:
        """Reads every row, so a bad one is raised now."""
        return sum(1 for _ in self.rows())

    def frames_from(self, first: int) -> range:
        """Refuses a frame that the movie does not have."""
        length = self.length()
        if first >= length:
            raise HarnessError(f"has no frame {first}; its last is {length - 1}", self.path)
        return range(first, length)

    def power_on(self, default: PowerOn) -> PowerOn:
        return replace(default, ram=self.ram, seed=self.seed) if self.ram else default

    def notes(self, console: Console, rom: Path | None = None) -> list[str]:
        """Why this movie might not play as it did when recorded. None of it is an error."""
        notes = []
        stated = {self.rom_md5, *self.rom_hashes} - {None}
        if stated and stated.isdisjoint(_digests(console, rom)):
            notes.append(f"{self.path}: recorded on another ROM, or another build of this one")
        if self.ram == "random":
            notes.append(f"{self.path}: starts from random RAM, and ours is not FCEUX's")
        return notes


def describe_start(power_on: PowerOn, start_offset: int) -> str:
    """All that decides, besides the ROM, where a movie's rows lead."""
    settings = f"ram={power_on.ram} seed={power_on.seed} alignment={power_on.alignment}"
    return f"{settings} start-offset={start_offset}" if start_offset else settings


def _digests(console: Console, rom: Path | None) -> Iterator[bytes]:
    yield console.cartridge.md5
    contents = [console.cartridge.prg + console.cartridge.chr]
    if rom and rom.is_file():
        with open_input(rom) as stream:
            contents.append(stream.read())
    for data in contents:
        yield hashlib.md5(data, usedforsecurity=False).digest()
        yield hashlib.sha1(data, usedforsecurity=False).digest()
