"""Shows the window itself, and reads its keyboard."""

import pyglet
from PIL import Image

# This must be set before pyglet.gl is imported. Checking every GL call is slow.
pyglet.options.debug_gl = False

from pyglet import gl  # noqa: E402
from pyglet.image.buffer import Framebuffer  # noqa: E402
from pyglet.window import key  # noqa: E402

from emu.hardware import HEIGHT, WIDTH  # noqa: E402
from harness.window.controls import KEYBOARD, Controls  # noqa: E402
from harness.window.fitting import Fit, fit  # noqa: E402

START = Fit(3, 1)
# pyglet spells the digits _0 to _9.
KEY_SYMBOLS = {
    name.lstrip("_"): symbol
    for name, symbol in vars(key).items()
    if type(symbol) is int and not name.startswith(("MOD_", "MOTION_"))
}


class Display:
    def __init__(self, title: str, panel_width: int) -> None:
        screen = pyglet.display.get_display().get_default_screen()
        room = fit(screen.width, screen.height, panel_width)
        size = min(START.size(panel_width), room.size(panel_width))
        # No vsync: a 60 Hz monitor would hold the console back by a frame every ten seconds.
        self._window = pyglet.window.Window(*size, title, resizable=True, vsync=False)
        self._window.set_minimum_size(WIDTH, HEIGHT)
        self._window.push_handlers(on_close=self._on_close)
        self._panel_width = panel_width
        self._framebuffer = Framebuffer()
        self._texture: pyglet.image.Texture | None = None
        self._image: Image.Image | None = None
        self.closing = False

    def connect(self, controls: Controls) -> None:
        names = {KEY_SYMBOLS[name]: name for name in controls.bindings.keys}

        def on_key_press(symbol: int, modifiers: int) -> bool:
            controls.press(KEYBOARD, names.get(symbol, ""))
            return pyglet.event.EVENT_HANDLED  # or pyglet would take Escape for itself

        def on_key_release(symbol: int, modifiers: int) -> None:
            controls.release(KEYBOARD, names.get(symbol, ""))

        def on_deactivate() -> None:
            controls.release_all(KEYBOARD)  # the releases will go to whatever has the focus now

        self._window.push_handlers(on_key_press, on_key_release, on_deactivate)

    def poll(self) -> None:
        self._window.dispatch_events()

    def set_title(self, title: str) -> None:
        if title != self._window.caption:
            self._window.set_caption(title)

    def set_full_screen(self, wanted: bool) -> None:
        if wanted != self._window.fullscreen:
            self._window.set_fullscreen(wanted)

    def make_room(self, panel_width: int) -> Fit:
        """Widens or narrows the window as the panel comes and goes, and returns what fits."""
        window = self._window
        if panel_width != self._panel_width and not window.fullscreen:
            wider = window.width + panel_width - self._panel_width
            window.set_size(max(WIDTH, min(wider, window.screen.width)), window.height)
            self._panel_width = panel_width
        width, height = window.get_framebuffer_size()
        return fit(width, height, panel_width)

    def show(self, image: Image.Image, zoom: int) -> None:
        if image is not self._image:
            self._upload(image)
        width, height = self._window.get_framebuffer_size()
        left = max(0, (width - image.width * zoom) // 2)
        bottom = (height - image.height * zoom) // 2
        # Top and bottom are swapped, because OpenGL counts rows upwards.
        target = left, bottom + image.height * zoom, left + image.width * zoom, bottom
        self._window.clear()
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffer.id)
        gl.glBlitFramebuffer(0, 0, *image.size, *target, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        self._window.flip()

    def close(self) -> None:
        self._window.close()

    def _upload(self, image: Image.Image) -> None:
        if self._texture is None or (self._texture.width, self._texture.height) != image.size:
            self._texture = pyglet.image.Texture.create(*image.size)
            self._framebuffer.attach_texture(self._texture)
        self._image = image
        pixels = image.tobytes("raw", "RGBX")
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture.id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, 0, 0, *image.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels
        )

    def _on_close(self) -> bool:
        """Handles the close button. The loop ends first, and then closes the window."""
        self.closing = True
        return pyglet.event.EVENT_HANDLED
