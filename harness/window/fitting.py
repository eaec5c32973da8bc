"""How large the picture can be in a window, at a whole-number scale so that pixels stay square."""

from typing import NamedTuple

from emu.hardware import HEIGHT, WIDTH


class Fit(NamedTuple):
    """The canvas is painted at `scale`, and the graphics card enlarges it `zoom` times more."""

    scale: int
    zoom: int

    def size(self, panel_width: int) -> tuple[int, int]:
        return (WIDTH * self.scale + panel_width) * self.zoom, HEIGHT * self.scale * self.zoom


def fit(width: int, height: int, panel_width: int) -> Fit:
    fits = (_split(total) for total in range(height // HEIGHT, 1, -1))
    return next((each for each in fits if each.size(panel_width)[0] <= width), Fit(1, 1))


def _split(total: int) -> Fit:
    """A very large canvas is slow to paint, and its text too small to read."""
    scale = next((scale for scale in (5, 4, 3) if total % scale == 0), total)
    return Fit(scale, total // scale)
