import threading

import pytest

from harness.support.parallel import in_parallel, stop_if_abandoned


def test_jobs_overlap_and_answers_keep_their_order():
    second_done = threading.Event()

    def work(job):
        if job == "first":
            assert second_done.wait(30)
        second_done.set()
        return job

    assert list(in_parallel(work, ["first", "second"], 2)) == ["first", "second"]


def test_a_failure_stops_the_jobs_under_way():
    started = threading.Event()
    stopped = []

    def work(job):
        if job == "failing":
            started.wait(30)
            raise KeyError(job)
        started.set()
        try:
            for _ in range(30_000):
                stop_if_abandoned()
                threading.Event().wait(0.001)
        except Exception:
            stopped.append(job)

    with pytest.raises(KeyError):
        list(in_parallel(work, ["failing", "long"], 2))
    assert stopped == ["long"]
