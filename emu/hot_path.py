"""Gives the harness two things that it needs in every frame, at less cost than `Console` can.

This is no part of the public interface, and has no guard against a second thread.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager

from emu.console import Console
from emu.core.memory import RAM_SIZE
from emu.core.observer import SWITCHED_STOP


class HotPath:
    def __init__(self, console: Console) -> None:
        self._console, self._watchers = console, console._watchers

    def read(self, span: slice) -> bytes | memoryview:
        in_ram = span.stop <= RAM_SIZE
        return self._console._views.block[span] if in_ram else self._console.memory[span]

    def hook(self, address: int, callback: Callable[[], object]) -> AbstractContextManager[None]:
        """Is as `Console.hook`, but while the switch is off it need not stop the core."""
        return self._watchers.hook(address, callback, SWITCHED_STOP)

    def switch_hooks(self, on: bool) -> None:
        self._watchers.observer.ignored_marks = 0 if on else SWITCHED_STOP
