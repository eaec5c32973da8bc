"""A test harness for any NES game.

Data flows one way: movie -> console -> RAM -> layout -> trace -> diff -> report.
The names in `__all__` are the public interface; the modules below them may change.
"""

from typing import TYPE_CHECKING

from harness.support.errors import HarnessError

if TYPE_CHECKING:
    from harness.game.game import Game

__all__ = ["Game", "HarnessError"]


def __getattr__(name: str) -> object:
    # The command line imports this package too, and `--help` should not wait for the emulator.
    if name == "Game":
        from harness.game.game import Game

        return Game
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
