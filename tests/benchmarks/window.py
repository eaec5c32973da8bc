"""How well the real window keeps time, and how the sound fares meanwhile.

    python -m tests.benchmarks.window [SECONDS] [options of play]

It needs a display; `xvfb-run` gives one. The rate is frames over wall time, from the end of the
third second to the last frame.
"""

import sys
import time
from unittest.mock import patch

from emu import FRAME_RATE
from harness.cli import main
from harness.window.controller import PlaybackController
from harness.window.speaker import BLOCK_MILLISECONDS, BLOCKS

SETTLING_FRAMES = 180


def measure(seconds, options):
    ticks, tick = [], PlaybackController.tick
    shown, picture = [], PlaybackController.picture

    def counted_picture(controller, fit):
        shown.append(controller.session.frames)
        return picture(controller, fit)

    def timed_tick(controller, due):
        began = time.perf_counter()
        tick(controller, due)
        sound = controller._sound
        if controller.session.frames >= SETTLING_FRAMES:
            heard = sound and (sound.seconds, sound.gaps + sound.cuts)
            ticks.append((began, controller.session.frames, heard))

    frames = SETTLING_FRAMES + round(seconds * FRAME_RATE)
    with patch.multiple(PlaybackController, tick=timed_tick, picture=counted_picture):
        assert main(["play", "--frames", str(frames), *options]) == 0
    (start, first, _), (end, last, _) = ticks[0], ticks[-1]
    rate = (last - first) / (end - start)
    print(f"{rate:.4f} frames a second, {rate / FRAME_RATE - 1:+.4%} from {FRAME_RATE:.4f}")
    print(f"drew {len(shown):,} of {frames:,} frames")
    if heard := [heard for *_, heard in ticks if heard]:
        buffered = [1000 * queued + BLOCKS * BLOCK_MILLISECONDS for queued, _ in heard]
        print(
            f"sound: {sum(buffered) / len(buffered):.0f} ms buffered, {max(buffered):.0f} at most"
        )
        print(f"sound: {heard[-1][1] - heard[0][1]} gaps or cuts")
    else:
        print("no sound device")


if __name__ == "__main__":
    measure(float(sys.argv[1]) if sys.argv[1:] else 60, sys.argv[2:])
