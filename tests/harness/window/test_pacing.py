import pytest

from emu import FRAME_RATE
from harness.window.pacing import MAX_FRAMES_BEHIND, FramePacer


class Clock:
    """Simulated time, in which every sleep overshoots by two milliseconds."""

    time = 0.0

    def sleep(self, seconds):
        self.time += seconds + 0.002

    def pacer(self):
        return FramePacer(FRAME_RATE, lambda: self.time, self.sleep)


@pytest.mark.parametrize("drawing_seconds", [0.001, 0.016, 0.040])
def test_the_rate_holds_however_long_drawing_takes(drawing_seconds):
    clock = Clock()
    pacer = clock.pacer()
    frames = 0
    while clock.time < 600:
        frames += pacer.wait()
        clock.time += drawing_seconds
    assert frames == pytest.approx(600 * 60.0988, abs=3)


def test_no_race_after_a_stall():
    clock = Clock()
    pacer = clock.pacer()
    clock.time += 10
    assert [pacer.wait() for _ in range(3)] == [MAX_FRAMES_BEHIND, 1, 1]
    assert clock.time > 10 + 1 / FRAME_RATE


def test_overdue_frames_are_counted_once_and_never_waited_for():
    clock = Clock()
    pacer = clock.pacer()
    assert (pacer.wait(), pacer.overdue(), clock.time) == (1, 0, 0)
    clock.time += 2.5 / FRAME_RATE
    assert (pacer.overdue(), pacer.overdue()) == (2, 0)
