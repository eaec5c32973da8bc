"""Opens the window, with its keyboard and gamepads, and runs a deck in it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path

from emu import FRAME_RATE
from harness.overlays import OverlayRenderer
from harness.support.errors import HarnessError
from harness.window.bindings import load_bindings
from harness.window.controller import PlaybackController
from harness.window.controls import Controls
from harness.window.pacing import FramePacer
from harness.window.saves import Battery

BATTERY_TICKS = 120
ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


class Window:
    def __init__(
        self, stack: ExitStack, title: str, view: OverlayRenderer, keys: Path | None
    ) -> None:
        """It stays open as long as `stack` does."""
        with _needing_a_display():
            # Imported here, since pyglet looks for a display and for OpenGL as it is imported.
            from harness.window.display import KEY_SYMBOLS, Display
            from harness.window.gamepads import Gamepads
        overlay_keys = {name: overlay.key for name, overlay in view.overlays.items()}
        self.controls = Controls(load_bindings(keys, KEY_SYMBOLS, overlay_keys))
        self._title = title
        with _needing_a_display():
            self._display = stack.enter_context(closing(Display(title, view.panel_width)))
        self._display.connect(self.controls)
        self._gamepads = stack.enter_context(closing(Gamepads(self.controls)))
        stack.enter_context(self._closing_on_signals())

    def run(self, deck: PlaybackController, battery: Battery | None = None) -> None:
        """Until the window is closed or the session finishes."""
        display, pacer = self._display, FramePacer(FRAME_RATE)
        for tick in count(1):
            frames_due = pacer.wait()
            display.poll()
            self._gamepads.poll()
            # When late, every frame is still emulated and only the drawing is skipped.
            deck.tick(frames_due)
            display.set_title(" - ".join([self._title, *deck.status]))
            display.set_full_screen(deck.full_screen)
            image, zoom = deck.picture(display.make_room(deck.session.view.panel_width))
            # Painting and showing can each take a frame, and the sound cannot wait for both.
            if frames_due := pacer.overdue():
                deck.tick(frames_due)
            display.show(image, zoom)
            if battery and tick % BATTERY_TICKS == 0:
                battery.keep()
            if display.closing or deck.quitting or deck.session.finished:
                return

    @contextmanager
    def _closing_on_signals(self) -> Iterator[None]:
        """Ctrl-C is then just another way to quit, and cannot break into the writing of a file."""

        def close(*_: object) -> None:
            self._display.closing = True

        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for number in (getattr(signal, name, None) for name in ENDING_SIGNALS):
                    if number and signal.getsignal(number) != signal.SIG_IGN:
                        handlers.callback(signal.signal, number, signal.signal(number, close))
            yield


@contextmanager
def _needing_a_display() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each platform and driver has its own kind
        raise HarnessError(
            f"cannot open a window with OpenGL 3.3 ({error or type(error).__name__}); "
            "verify, export, trace, trace-diff and regress need no display"
        ) from error
