"""The column beside the picture, which the overlays fill from the top down."""

from collections.abc import Iterable

from harness.overlays.canvas import BACKGROUND, DIM, LINE_HEIGHT, Canvas, Colour, text_width

MARGIN = 10
GAP = 6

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
        """Phrases that do not fit go on to the next line, whole."""
        x = self.left
        for words, colour in phrases:
            if x > self.left and x + text_width(words) > self.left + self.width:
                x, self.y = self.left, self.y + LINE_HEIGHT
            if not self.lines_left:
                return
            x = self.canvas.text(x, self.y, words, colour) + GAP
        self.y += LINE_HEIGHT

    def row(self, cells: Iterable[tuple[int, Phrase]]) -> None:
        """Each phrase comes with how far from the left it ends."""
        if self.lines_left:
            for end, (words, colour) in cells:
                self.canvas.text(self.left + end - text_width(words), self.y, words, colour)
        self.y += LINE_HEIGHT

    def heading(self, name: str, *phrases: Phrase) -> None:
        self.y += GAP
        self.line((name, DIM), *phrases)
