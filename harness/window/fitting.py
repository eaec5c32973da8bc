"""Finds the largest picture that fits a window, at a whole-number scale to keep pixels square."""

from typing import NamedTuple

from emu.hardware import HEIGHT, WIDTH


class Fit(NamedTuple):
    """Says to paint the canvas at `scale`, and have the graphics card enlarge it `zoom` times."""

    scale: int
    zoom: int

    def size(self, panel_width: int) -> tuple[int, int]:
        return (WIDTH * self.scale + panel_width) * self.zoom, HEIGHT * self.scale * self.zoom


def fit(width: int, height: int, panel_width: int) -> Fit:
    fits = (_split(total) for total in range(height // HEIGHT, 1, -1))
    return next((each for each in fits if each.size(panel_width)[0] <= width), Fit(1, 1))


def _split(total: int) -> Fit:
    """Splits off a zoom, since a huge canvas is slow to paint and its text too small to read."""
    scale = next((scale for scale in (5, 4, 3) if total % scale == 0), total)
    return Fit(scale, total // scale)
