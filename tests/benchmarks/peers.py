"""Our speed beside Nestopia's and cynes's, interleaved in one run.

    python -m tests.benchmarks.peers path/to/nes-test-roms

Needs Debian's libretro-nestopia and `pip install cynes`. Each figure is frames per CPU second
over 600 frames after 300, the median of five rounds.
"""

import statistics
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from timeit import repeat

import cynes

from emu import Console, RomWarning
from harness import lab
from tests import tiny
from tests.benchmarks.nestopia import Nestopia

HEADLINE = (
    "spritecans-2011/spritecans.nes",
    "nes15-1.0.0/nes15-NTSC.nes",
    "ny2011/ny2011.nes",
    "other/RasterDemo.NES",
)
MMC3 = "other/BladeBuster.nes"
POLLING = tiny.WARM_UP + "lda #$1E | sta $2001 | wait: bit $2002 | bpl wait | jmp wait"
WARM_UP_FRAMES, FRAMES, ROUNDS = 300, 600, 5


def ours(video, audio):
    def start(rom):
        nes = Console(rom, video, audio)
        return lambda frames: (nes.run_frames(frames), nes.take_audio())

    return start


CONTENDERS = {
    "Nestopia": lambda rom: Nestopia(rom).run_frames,
    "cynes": lambda rom: cynes.NES(str(rom)).step,
    "both": ours(True, True),
    "picture": ours(True, False),
    "neither": ours(False, False),
}


def frames_per_second(start, rom):
    run = start(rom)
    run(WARM_UP_FRAMES)
    began = time.process_time()
    run(FRAMES)
    return FRAMES / (time.process_time() - began)


def compare(rom):
    rounds = [
        [frames_per_second(start, rom) for start in CONTENDERS.values()] for _ in range(ROUNDS)
    ]
    speed = dict(zip(CONTENDERS, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    ratios = (
        speed["both"] / speed["Nestopia"],
        speed["neither"] / speed["Nestopia"],
        speed["both"] / speed["cynes"],
    )
    cells = [f"{each:9.0f}" for each in speed.values()] + [f"{each:9.2f}" for each in ratios]
    print(f"{rom.name:16}", *cells, flush=True)
    return speed, ratios


def threads(rom):
    def run(consoles):
        with ThreadPoolExecutor(consoles) as pool:
            list(pool.map(lambda _: Console(rom).run_frames(3000), range(consoles)))

    one, two = (min(repeat(lambda n=n: run(n), number=1, repeat=ROUNDS)) for n in (1, 2))
    print(f"two consoles on two threads: {2 * one / two:.2f} x one")


def states(rom, frame_rate):
    nes = Console(rom, audio=True)
    nes.run_frames(WARM_UP_FRAMES)
    state = nes.save_state()
    for name, job in (("save", nes.save_state), ("load", lambda: nes.load_state(state))):
        seconds = min(repeat(job, number=200, repeat=ROUNDS)) / 200
        print(f"{name}, {rom.name}: {seconds * 1e6:.0f} us, {seconds * frame_rate:.2f} of a frame")


def main(folder):
    warnings.simplefilter("ignore", RomWarning)
    columns = (*CONTENDERS, "both/N", "neither/N", "both/c")
    print(" " * 16, *(f"{name:>9}" for name in columns))
    results = {folder / path: compare(folder / path) for path in HEADLINE}
    by_ratio = zip(*(ratios for _, ratios in results.values()), strict=True)
    print(f"{'geometric mean':66}", *(f"{statistics.geometric_mean(r):9.2f}" for r in by_ratio))
    with tempfile.TemporaryDirectory() as scratch:
        polling = Path(scratch, "polling.nes")
        polling.write_bytes(tiny.rom(POLLING, chr=bytes(range(256)) * 32))
        for rom in (lab.ROM, folder / MMC3, polling):
            compare(rom)
    threads(folder / HEADLINE[0])
    for rom, (speed, _) in results.items():
        states(rom, speed["both"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
