"""Lays out the column beside the picture, which the overlays fill from the top down."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from harness.overlays.canvas import (
    BACKGROUND,
    DIM,
    LINE_HEIGHT,
    TEXT_HEIGHT,
    Canvas,
    Colour,
    text_mask,
    text_width,
)

MARGIN = 10
GAP, PHRASE_GAP = 6, 11

Phrase = tuple[str, Colour]


class Panel:
    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self.left = canvas.picture_width + MARGIN
        self.width = canvas.image.width - self.left - MARGIN
        self.y = GAP
        canvas.fill(canvas.picture_width, 0, self.width + 2 * MARGIN, canvas.height, BACKGROUND)

    @property
    def lines_left(self) -> int:
        return max(0, (self.canvas.height - self.y) // LINE_HEIGHT)

    def line(self, *phrases: Phrase) -> None:
        """Writes a line of phrases. Those that do not fit go on to the next line, whole."""
        x = self.left
        for words, colour in phrases:
            if x > self.left and x + text_width(words) > self.left + self.width:
                x, self.y = self.left, self.y + LINE_HEIGHT
            if not self.lines_left:
                return
            self.canvas.text(x, self.y, words, colour)
            x += text_width(words) + PHRASE_GAP
        self.y += LINE_HEIGHT

    def row(self, cells: Iterable[tuple[int, Phrase]]) -> None:
        """Writes a row of phrases, each of which ends at its given distance from the left."""
        masks: dict[Colour, NDArray[np.uint8]] = {}
        for end, (words, colour) in cells if self.lines_left else ():
            if colour not in masks:
                masks[colour] = np.zeros((TEXT_HEIGHT, self.width), np.uint8)
            ink = text_mask(words)[:, -end:]
            masks[colour][:, end - ink.shape[1] : end] = ink
        for colour, mask in masks.items():
            self.canvas.paint_mask(self.left, self.y, mask, colour)
        self.y += LINE_HEIGHT

    def heading(self, name: str, *phrases: Phrase) -> None:
        self.y += GAP
        self.line((name, DIM), *phrases)
