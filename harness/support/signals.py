"""Handles the signals that ask a program to end."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


@contextmanager
def on_signals(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Takes those that are not ignored, within the `with`. Only the main thread can."""
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, None) for name in ENDING_SIGNALS):
                if number and signal.getsignal(number) != signal.SIG_IGN:
                    handlers.callback(signal.signal, number, signal.signal(number, handler))
        yield
