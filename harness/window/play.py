"""Opens the window and runs a session in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from emu import FRAME_RATE
from harness.errors import HarnessError
from harness.window.pacing import Pacer
from harness.window.session import Session

if TYPE_CHECKING:
    from harness.window.display import Display


@contextmanager
def open_display(title: str) -> Iterator["Display"]:
    try:
        # Imported here, since pyglet looks for a display and for OpenGL as it is imported.
        from harness.window.display import Display

        display = Display(title)
    except Exception as error:  # each platform and driver has its own kind
        raise HarnessError(
            f"cannot open a window with OpenGL 3.3 ({error or type(error).__name__}); "
            "verify, trace, trace-diff and regress need no display"
        ) from error
    try:
        yield display
    finally:
        display.close()


def run(session: Session, display: "Display") -> None:
    """Until the window is closed or the session finishes."""
    pacer = Pacer(FRAME_RATE)
    while not (display.closing or session.finished):
        frames_due = pacer.wait()
        display.poll()
        # When late, every frame is still emulated and only the drawing is skipped.
        for _ in range(frames_due):
            if not session.finished:
                session.run_frame(display.keyboard.take_buttons())
        display.show(session.console.screen)
