"""Runs independent jobs on threads, which is real parallelism since the core releases the GIL."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_worker = threading.local()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(
    work: Callable[[Job], Answer], jobs: Sequence[Job], threads: int
) -> Generator[Answer, None, None]:
    """Gives the answers in the jobs' order, as `map` does, whichever finishes first."""
    if threads == 1 or len(jobs) <= 1:
        yield from map(work, jobs)
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "stop", abandoned))
    try:
        yield from pool.map(work, jobs)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Ends a job whose answer is no longer wanted. Ctrl-C reaches only the main thread."""
    if hasattr(_worker, "stop") and _worker.stop.is_set():
        raise CancelledError
