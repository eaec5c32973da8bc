"""Compares our pictures with Nestopia's on every ROM in a folder, and saves those that differ.

    python -m tests.benchmarks.pictures path/to/nes-test-roms output-folder

Needs Debian's libretro-nestopia. The two differ in palette and may be a
few frames apart from power-on, so it compares colour numbers, with the nearest frames in time.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from emu import Button, Console, JamError, RomError, RomWarning
from tests.benchmarks.nestopia import Nestopia
from tests.emu.helpers import to_rgb

CHECKPOINTS = (150, 600, 1200)
SLACK = 4  # frames
START = range(200, 206)


def pictures(console, press, colours):
    """Colour numbers, by frame, around each checkpoint."""
    found = {}
    for frame in range(max(CHECKPOINTS) + SLACK + 1):
        press(Button.START if frame in START else 0)
        console.run_frames(1)
        if any(abs(frame - checkpoint) <= SLACK for checkpoint in CHECKPOINTS):
            found[frame] = colours()
    return found


def ours(rom):
    nes = Console(rom)
    picture = nes._machine.ppu.picture

    def colours():
        colour, tint = (
            np.array(plane).reshape(240, 256) for plane in (picture.colours, picture.tints)
        )
        return np.where(tint & 1, colour & 0x30, colour)

    return pictures(nes, nes.set_buttons, colours)


def nestopias(rom):
    peer = Nestopia(rom, palette="raw")

    def colours():  # the raw palette has the hue in red and the brightness in green
        return np.uint8(
            np.round(peer.screen[..., 0] / 17) + 16 * np.round(peer.screen[..., 1] / 85)
        )

    return pictures(peer, lambda buttons: setattr(peer, "buttons", buttons), colours)


def main(folder, output):
    warnings.simplefilter("ignore", RomWarning)
    output.mkdir(parents=True, exist_ok=True)
    roms = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".nes")
    compared = same = 0
    for rom in roms:
        name = rom.relative_to(folder).as_posix()
        try:
            a, b = ours(rom), nestopias(rom)
        except (RomError, JamError, ValueError) as error:
            print(f"{name}: not compared: {str(error).rpartition(': ')[2]}")
            continue
        nearest = [
            min(((a[at] != b[near]).sum(), at, near) for near in range(at - SLACK, at + SLACK + 1))
            for at in CHECKPOINTS
        ]
        pixels, at, near = max(nearest)
        compared += 1
        same += pixels == 0
        if pixels:
            print(f"{name}: {pixels} pixels differ on frame {at}")
            both = np.hstack([a[at], b[near], np.uint8(np.where(a[at] == b[near], 0x0F, 0x30))])
            Image.fromarray(to_rgb(both, both * 0)).save(output / f"{name.replace('/', '_')}.png")
    print(f"{same} of {compared} are the same at every checkpoint")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
