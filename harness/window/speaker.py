"""Plays sound through miniaudio, since pyglet's own player buffers at least 171 ms."""

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress

from emu import SAMPLE_RATE
from harness.window.sound import SoundQueue

BLOCK_MILLISECONDS, BLOCKS = 10, 2  # the device's own buffer
SWITCH_SECONDS = 0.001  # how long its thread may wait for the GIL; Python's default is 5 ms
STDERR = 2


@contextmanager
def open_speaker() -> Iterator[SoundQueue | None]:
    """Opens the device and yields its queue, or None if there is no device, which is no error."""
    with ExitStack() as stack:
        queue = None
        with suppress(Exception), _quiet_stderr():  # the library may fail to load, too
            queue = _start(stack)
        yield queue


def _start(stack: ExitStack) -> SoundQueue:
    import miniaudio

    device = miniaudio.PlaybackDevice(
        nchannels=1,
        sample_rate=SAMPLE_RATE,
        buffersize_msec=BLOCK_MILLISECONDS,
        callback_periods=BLOCKS,
        backends=[each for each in miniaudio.Backend if each is not miniaudio.Backend.NULL],
        app_name="nes-harness",
    )
    stack.callback(device.close)
    stack.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(SWITCH_SECONDS)
    queue = SoundQueue()
    blocks = _blocks(queue)
    next(blocks)
    device.start(blocks)
    return queue


def _blocks(queue: SoundQueue) -> Generator[bytes, int, None]:
    count = yield b""
    while True:
        count = yield queue.take(count).tobytes()


@contextmanager
def _quiet_stderr() -> Iterator[None]:
    """Silences stderr, where ALSA's C library prints a screenful if there is no sound card."""
    with ExitStack() as stack, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        kept = os.dup(STDERR)
        stack.callback(os.close, kept)
        stack.callback(os.dup2, kept, STDERR)
        os.dup2(nowhere.fileno(), STDERR)
        yield
