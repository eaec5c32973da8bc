"""The keyboard as the first controller."""

from pyglet.window import key

from emu import Button

BUTTONS = {
    key.RIGHT: Button.RIGHT,
    key.LEFT: Button.LEFT,
    key.DOWN: Button.DOWN,
    key.UP: Button.UP,
    key.ENTER: Button.START,
    key.RSHIFT: Button.SELECT,
    key.Z: Button.B,
    key.X: Button.A,
}


class Keyboard:
    """pyglet calls the `on_` methods."""

    def __init__(self) -> None:
        self._held = 0
        self._pressed_since_last_frame = 0

    def take_buttons(self) -> int:
        """The buttons for one frame. A tap that was over between two frames still counts."""
        buttons = self._held | self._pressed_since_last_frame
        self._pressed_since_last_frame = 0
        return buttons

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        button = int(BUTTONS.get(symbol, 0))
        self._held |= button
        self._pressed_since_last_frame |= button

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._held &= ~int(BUTTONS.get(symbol, 0))

    def on_deactivate(self) -> None:
        # The release will go to whichever window has the focus now.
        self._held = 0
