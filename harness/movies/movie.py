"""A movie, whichever kind of file it came from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from emu import Console, PowerOn


class Input(NamedTuple):
    """What the player does during one frame. The pads hold `Button` bits."""

    pad1: int = 0
    pad2: int = 0
    reset: bool = False
    power: bool = False

    def run_frame(self, console: Console) -> None:
        if self.power:
            console.power_cycle()
        elif self.reset:
            console.reset()
        console.set_buttons(self.pad1, port=0)
        console.set_buttons(self.pad2, port=1)
        console.run_frames(1)


@dataclass(frozen=True)
class Movie:
    path: Path
    rows: Callable[[], Iterator[Input]]
    """Streams the rows from the start, each time it is called."""
    ram: str | None = None
    """How RAM was filled at power-on, if the movie says."""
    seed: int = 0
    rom_md5: bytes | None = None

    def power_on(self, default: PowerOn) -> PowerOn:
        return replace(default, ram=self.ram, seed=self.seed) if self.ram else default

    def notes(self, console: Console) -> list[str]:
        """Why this movie might not play as it did when recorded. None of it is an error."""
        notes = []
        if self.rom_md5 not in (None, console.cartridge.md5):
            notes.append(f"{self.path}: recorded on another ROM, or another build of this one")
        if self.ram == "random":
            notes.append(f"{self.path}: starts from random RAM, and ours is not FCEUX's")
        return notes
