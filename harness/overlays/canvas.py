"""Draws shapes and text on the picture, enlarged so that lines can be thinner than its pixels."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from emu.hardware import HEIGHT, WIDTH

Colour = tuple[int, int, int]

BACKGROUND: Colour = (18, 20, 28)
FAINT: Colour = (62, 68, 86)
DIM: Colour = (150, 158, 178)
BRIGHT: Colour = (240, 242, 248)
GOOD: Colour = (80, 220, 130)
BAD: Colour = (255, 84, 84)
WRONG: Colour = (255, 70, 255)

FONT_SIZE, LINE_HEIGHT, SPACE_WIDTH = 13, 15, 5
TEXT_HEIGHT = LINE_HEIGHT + 1
OPACITY_STEP = 51  # six levels keep text smooth, and a GIF's colours few


class Rectangle(NamedTuple):
    """Describes an area in the console's pixels."""

    x: int
    y: int
    w: int
    h: int

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def on_screen(self) -> bool:
        return -self.w < self.x < WIDTH and -self.h < self.y < HEIGHT


class Canvas:
    """Draws on the picture. A `Rectangle` is in console pixels, and all else in canvas pixels."""

    def __init__(self, screen: NDArray[np.uint8], scale: int, extra_width: int = 0) -> None:
        self.scale = scale
        self.picture_width, self.height = WIDTH * scale, HEIGHT * scale
        self.image = Image.new("RGB", (self.picture_width + extra_width, self.height), None)
        size = self.picture_width, self.height
        self.image.paste(Image.fromarray(screen).resize(size, Image.Resampling.NEAREST))
        self._draw = ImageDraw.Draw(self.image, "RGBA")
        self._thickness = (scale + 1) // 2

    def outline(self, area: Rectangle, colour: Colour, tint: int = 0) -> None:
        """Draws a line on the area's outermost pixels. `tint` fills it, from 0 to 255."""
        if area.on_screen:
            self._draw.rectangle(self._corners(area), (*colour, tint), colour, self._thickness)

    def dark_border(self, area: Rectangle) -> None:
        """Draws a dark hairline just outside, so that a bright outline shows on a bright sky."""
        if area.on_screen and self.scale > 1:
            left, top, right, bottom = self._corners(area)
            self._draw.rectangle((left - 1, top - 1, right + 1, bottom + 1), None, BACKGROUND)

    def dashes(self, area: Rectangle, colour: Colour) -> None:
        if not area.on_screen:
            return
        left, top, right, bottom = self._corners(area)
        thickness, dash = self._thickness, self.scale + 1
        for x in range(left, right + 1, 2 * dash):
            for y in (top, bottom + 1 - thickness):
                self.fill(x, y, min(dash, right + 1 - x), thickness, colour)
        for y in range(top, bottom + 1, 2 * dash):
            for x in (left, right + 1 - thickness):
                self.fill(x, y, thickness, min(dash, bottom + 1 - y), colour)

    def ring(self, area: Rectangle, colour: Colour) -> None:
        """Draws a circle well clear of the area, to catch the eye."""
        if area.on_screen:
            x, y = (self.scale * each for each in area.centre)
            radius = self.scale * (min(max(area.w, area.h), WIDTH) * 0.7 + 6)
            self._draw.ellipse((x - radius, y - radius, x + radius, y + radius), None, colour, 2)

    def join(self, one: Rectangle, other: Rectangle, colour: Colour) -> None:
        """Draws a faint line between the centres of two areas."""
        points = [(x * self.scale, y * self.scale) for x, y in (one.centre, other.centre)]
        self._draw.line(points, (*colour, 130))

    def fill(self, x: int, y: int, w: int, h: int, colour: Colour, opacity: int = 255) -> None:
        if w > 0 and h > 0:
            self._draw.rectangle((x, y, x + w - 1, y + h - 1), (*colour, opacity))

    def paint_mask(
        self, x: int, y: int, mask: NDArray[np.uint8 | np.bool_], colour: Colour
    ) -> None:
        """Paints many small shapes as one mask, since a Pillow call costs more than its pixels."""
        self.image.paste(colour, (x, y), Image.fromarray(mask))

    def text(self, x: int, y: int, words: str, colour: Colour = BRIGHT) -> None:
        """Draws text with its top left corner at (x, y)."""
        self.paint_mask(x, y, text_mask(words), colour)

    def _corners(self, area: Rectangle) -> tuple[int, int, int, int]:
        """Scales an area, clipped just outside the picture, as a wrong value can make it huge."""
        left, top = max(area.x, -1), max(area.y, -1)
        right, bottom = min(area.x + area.w, WIDTH + 1), min(area.y + area.h, HEIGHT + 1)
        scale = self.scale
        return left * scale, top * scale, right * scale - 1, bottom * scale - 1


def text_width(words: str) -> int:
    return int(text_mask(words).shape[1])


@lru_cache(maxsize=4096)
def text_mask(words: str) -> NDArray[np.uint8]:
    """Renders text as a mask, a word at a time, as rendering is slow and words recur."""
    space = np.zeros((TEXT_HEIGHT, SPACE_WIDTH), np.uint8)
    pieces = [piece for word in words.split(" ") for piece in (space, _word_mask(word))]
    return np.hstack(pieces[1:])


@lru_cache(maxsize=8192)
def _word_mask(word: str) -> NDArray[np.uint8]:
    word = "".join(char if " " <= char <= "~" else "?" for char in word[:80])  # the font is ASCII
    ink = Image.new("L", (max(1, round(_font().getlength(word))), TEXT_HEIGHT))
    ImageDraw.Draw(ink).text((0, 0), word, 255, _font())
    return np.array((np.asarray(ink) / OPACITY_STEP).round() * OPACITY_STEP, np.uint8)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(FONT_SIZE)
