"""The window: the console's picture at a whole-number scale, so that pixels stay square."""

import numpy as np
import pyglet
from numpy.typing import NDArray

# This must be set before pyglet.gl is imported. Checking every GL call is slow.
pyglet.options.debug_gl = False

from pyglet import gl  # noqa: E402
from pyglet.image.buffer import Framebuffer  # noqa: E402

from harness.window.keyboard import Keyboard  # noqa: E402

WIDTH, HEIGHT = 256, 240
START_SCALE = 3


class Display:
    def __init__(self, title: str) -> None:
        # No vsync: a 60 Hz monitor would hold the console back by a frame every ten seconds.
        self._window = pyglet.window.Window(
            WIDTH * START_SCALE, HEIGHT * START_SCALE, title, resizable=True, vsync=False
        )
        self._window.set_minimum_size(WIDTH, HEIGHT)
        self.keyboard = Keyboard()
        self.closing = False
        self._window.push_handlers(self.keyboard, on_close=self._on_close)
        self._texture = pyglet.image.Texture.create(
            WIDTH, HEIGHT, min_filter=gl.GL_NEAREST, mag_filter=gl.GL_NEAREST
        )
        self._framebuffer = Framebuffer()
        self._framebuffer.attach_texture(self._texture)

    def poll(self) -> None:
        self._window.dispatch_events()

    def show(self, screen: NDArray[np.uint8]) -> None:
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture.id)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D,
            0,
            0,
            0,
            WIDTH,
            HEIGHT,
            gl.GL_RGB,
            gl.GL_UNSIGNED_BYTE,
            screen.tobytes(),
        )
        width, height = self._window.get_framebuffer_size()
        scale = max(1, min(width // WIDTH, height // HEIGHT))
        left, bottom = (width - WIDTH * scale) // 2, (height - HEIGHT * scale) // 2
        right, top = left + WIDTH * scale, bottom + HEIGHT * scale
        self._window.clear()
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffer.id)
        # Top and bottom are swapped, because OpenGL counts rows upwards.
        gl.glBlitFramebuffer(
            0, 0, WIDTH, HEIGHT, left, top, right, bottom, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST
        )
        self._window.flip()

    def close(self) -> None:
        self._window.close()

    def _on_close(self) -> bool:
        """From the close button or Escape. The loop ends first, and then closes the window."""
        self.closing = True
        return pyglet.event.EVENT_HANDLED
