"""The sound queue against a simulated device, in simulated time; and the real library."""

import heapq
import random
import time
from functools import partial

import miniaudio
import numpy as np
import pytest

from emu import FRAME_RATE, SAMPLE_RATE
from harness.window.sound import MAX_LENGTH, TARGET_LENGTH, SoundQueue
from harness.window.speaker import BLOCK_MILLISECONDS, BLOCKS, open_speaker

BLOCK = SAMPLE_RATE * BLOCK_MILLISECONDS // 1000
PITCH, LOUDNESS = 440, 10_000


def play(seconds, device_speed, lateness=lambda frame: 0.0, block=BLOCK):
    """A tone. Gives the queue, its length after each frame, and all that the device took."""
    queue, lengths, heard = SoundQueue(), [], []
    frames = [(n / FRAME_RATE + lateness(n), n) for n in range(round(seconds * FRAME_RATE))]
    pull = block / (SAMPLE_RATE * device_speed)
    pulls = [(n * pull + 1e-4, -1) for n in range(int(seconds / pull))]
    for _, frame in heapq.merge(frames, pulls):
        if frame < 0:
            heard.append(queue.take(block))
        else:
            first, end = (round(n * SAMPLE_RATE / FRAME_RATE) for n in (frame, frame + 1))
            tone = LOUDNESS * np.sin(2 * np.pi * PITCH / SAMPLE_RATE * np.arange(first, end))
            queue.add(tone.astype(np.int16))
            lengths.append(queue.seconds)
    return queue, np.array(lengths), np.concatenate(heard)


def test_all_the_buffering_is_under_80_ms():
    assert 1000 * MAX_LENGTH + BLOCKS * BLOCK_MILLISECONDS < 80


@pytest.mark.parametrize("device_speed", [0.995, 1, 1.005])
@pytest.mark.parametrize("block", [144, BLOCK, 512])
def test_a_clock_half_a_percent_off_neither_empties_nor_fills_the_queue(device_speed, block):
    jitter = random.Random(0)
    queue, lengths, _ = play(120, device_speed, lambda _: jitter.uniform(0, 0.004), block)
    assert (queue.gaps, queue.cuts) == (0, 0)
    assert 1 / FRAME_RATE + block / SAMPLE_RATE < lengths.min() < lengths.max() < MAX_LENGTH
    # Sound comes as long after its frame at the end as at the start, so it has not drifted.
    for later in np.array_split(lengths[1200:], 5):
        assert later.mean() == pytest.approx(TARGET_LENGTH, abs=0.0005)


@pytest.mark.parametrize("device_speed", [0.995, 1.005])
def test_a_tone_comes_out_with_no_click_and_at_its_pitch(device_speed):
    _, _, heard = play(30, device_speed)
    tone = heard[SAMPLE_RATE:].astype(float)
    step = 2 * np.pi * PITCH / SAMPLE_RATE
    assert np.abs(np.diff(tone, 2)).max() < 1.2 * LOUDNESS * step**2
    settled = tone[-10 * SAMPLE_RATE :]
    waves = np.count_nonzero((settled[:-1] < 0) & (settled[1:] >= 0))
    assert waves / 10 * device_speed == pytest.approx(PITCH, abs=0.3)


def test_a_stall_is_one_gap_and_leaves_no_delay_behind():
    def lateness(frame):
        return (330 - frame) / FRAME_RATE if 300 <= frame < 330 else 0

    queue, lengths, _ = play(20, 1, lateness)
    assert queue.gaps == 1
    assert lengths.max() <= MAX_LENGTH
    assert lengths[-300:].mean() == pytest.approx(TARGET_LENGTH, abs=0.001)


def test_a_device_that_has_stopped_costs_no_memory():
    queue = SoundQueue()
    for _ in range(1000):
        queue.add(np.ones(799, np.int16))
        assert queue.seconds <= MAX_LENGTH


def test_the_library_plays_from_the_queue(monkeypatch):
    real = miniaudio.PlaybackDevice
    silent = partial(real, backends=[miniaudio.Backend.NULL])
    monkeypatch.setattr(
        miniaudio, "PlaybackDevice", lambda backends, **settings: silent(**settings)
    )
    with open_speaker() as queue:
        queue.add(np.ones(799, np.int16))
        deadline = time.monotonic() + 120
        while not queue.gaps:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert queue.seconds == 0


def test_no_device_is_no_error(monkeypatch, capfd):
    def refuse(**_):
        raise miniaudio.MiniaudioError("failed to init device")

    monkeypatch.setattr(miniaudio, "PlaybackDevice", refuse)
    with open_speaker() as queue:
        assert queue is None
    assert capfd.readouterr() == ("", "")
