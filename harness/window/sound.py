"""Queues samples between the console and a sound device, whose clocks never quite agree.

The frame rate is fixed, so it is the sound that gives way: it is stretched by whatever fraction
keeps the queue at one length. Half a percent is a twelfth of a semitone.
"""

import threading

import numpy as np
from numpy.typing import NDArray

from emu import SAMPLE_RATE

Samples = NDArray[np.int16]

# In seconds. Just after a frame is added the queue holds that frame, the block that the device may
# take at any moment, and some slack for a late frame.
TARGET_LENGTH, MAX_LENGTH = 0.043, 0.059
# Of the stretch: for each second of error, and for each second that it lasts. Critically damped.
GAIN, INTEGRAL_GAIN = 0.8, 0.16
SMOOTHING_SECONDS = 0.25  # the device takes whole blocks, which makes the length jump about
MAX_STRETCH = 0.02


class SoundQueue:
    """Holds the samples that the game's thread adds and the device's thread takes."""

    def __init__(self) -> None:
        self.gaps = 0
        """How often it has run dry while playing."""
        self.cuts = 0
        """How often it has overflowed."""
        self._lock = threading.Lock()
        self._queue: Samples = np.zeros(0, np.int16)
        self._is_dry = True
        self._error = self._drift = 0.0
        self._last = 0  # the sample before the next that is added
        self._position = 1.0  # of the next sample to make, counting from that one

    @property
    def seconds(self) -> float:
        return len(self._queue) / SAMPLE_RATE

    def add(self, samples: Samples) -> None:
        if not len(samples):
            return
        stretched = self._stretched(samples, 1 + _clamped(self._drift + GAIN * self._error))
        target = round(TARGET_LENGTH * SAMPLE_RATE)
        with self._lock:
            self._queue = np.concatenate([self._queue, stretched])
            if self._is_dry or self.seconds > MAX_LENGTH:
                self.cuts += not self._is_dry
                self._queue = np.concatenate([np.zeros(target, np.int16), self._queue])[-target:]
                self._is_dry = False
            shortfall = TARGET_LENGTH - self.seconds
        elapsed = min(len(samples) / SAMPLE_RATE, SMOOTHING_SECONDS)
        self._error += (shortfall - self._error) * elapsed / SMOOTHING_SECONDS
        self._drift = _clamped(self._drift + INTEGRAL_GAIN * self._error * elapsed)

    def take(self, count: int) -> Samples:
        """Removes and returns `count` samples, padded with silence if the queue runs out."""
        with self._lock:
            taken, self._queue = self._queue[:count], self._queue[count:]
            if len(taken) == count:
                return taken
            self.gaps += not self._is_dry
            self._is_dry = True
        return np.concatenate([taken, np.zeros(count - len(taken), np.int16)])

    def _stretched(self, samples: Samples, ratio: float) -> Samples:
        """Resamples by linear interpolation, carrying on from the last call with no seam."""
        source = np.concatenate([[self._last], samples])
        positions = np.arange(self._position, len(samples), 1 / ratio)
        self._position += len(positions) / ratio - len(samples)
        self._last = samples[-1]
        made: Samples = np.interp(positions, np.arange(len(source)), source).astype(np.int16)
        return made


def _clamped(stretch: float) -> float:
    return max(-MAX_STRETCH, min(stretch, MAX_STRETCH))
