"""Measures `regress` and `trace-diff` on an hour of varied play of the lab ROM, and on a tenth.

    python -m tests.benchmarks.regress_scale [FRAMES]

Each command runs in a process of its own, and its CPU time includes starting up.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from harness.lab import ROM, SUITE

HOUR = 216_000
# Down, Start, Select, B and A, and how often each is held.
BUTTON_CHANCES = {0x20: 0.1, 0x08: 0.02, 0x04: 0.02, 0x02: 0.05, 0x01: 0.4}


def pads():
    rng = random.Random(0)
    while True:
        pad = rng.choice([0x80, 0x40, 0])
        pad += sum(bit for bit, chance in BUTTON_CHANCES.items() if rng.random() < chance)
        yield from [pad] * rng.randrange(1, 40)


def make_suite(folder, frames):
    for file in (ROM, ROM.with_suffix(".dbg"), SUITE / "layout.toml"):
        shutil.copy(file, folder)
    with (folder / "play.fm2").open("w") as movie:
        movie.write("version 3\n")
        for pad in islice(pads(), frames):
            columns = f"{pad:08b}".replace("0", ".")
            movie.write(f"|0|{columns}|........||\n")


def bare_seconds(frames):
    # Imported only in the child, since a command's peak memory starts from this process's.
    from emu import Console

    nes = Console(ROM, video=False)
    rows = list(islice(pads(), frames))
    start = time.process_time()
    for pad in rows:
        nes.set_buttons(pad)
        nes.run_frames(1)
    return time.process_time() - start


def command(*arguments, status=0):
    """CPU seconds, and peak memory in MB."""
    child = subprocess.Popen(
        [sys.executable, "-m", "harness", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, ended, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(ended)
    assert child.returncode == status, arguments
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6


def measure(folder, frames):
    make_suite(folder, frames)
    golden = folder / "play.trace"
    costs = {"regress --update": command("regress", folder, "--update")}
    with ProcessPoolExecutor(1) as pool:
        bare = pool.submit(bare_seconds, frames).result()
    costs["regress"] = command("regress", folder)
    costs["trace-diff"] = command("trace-diff", golden, golden)

    megabytes = golden.stat().st_size / 1e6
    with golden.open("r+b") as file:  # spoil the first frame with values: the slowest failure
        file.seek(file.read(4096).index(b"health=") + len(b"health="))
        file.write(b"9")
    costs["regress, failing"] = command("regress", folder, status=1)

    print(f"{frames:,} frames, a golden of {megabytes:.1f} MB")
    print(f"  {'bare console':<17} {bare:6.1f} s {frames / bare:8,.0f} frames/s")
    for name, (seconds, peak) in costs.items():
        speed = f"{frames / seconds:8,.0f} frames/s {bare / seconds:5.2f} x bare"
        print(f"  {name:<17} {seconds:6.1f} s {speed} {peak:5.0f} MB", flush=True)


if __name__ == "__main__":
    longest = int(sys.argv[1]) if len(sys.argv) > 1 else HOUR
    for length in (longest // 10, longest):
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(temporary), length)
