"""Draws what is in RAM over the game's picture, for the window, clips and reports. Needs no GL."""

from harness.overlays.overlay import Overlay, Sight
from harness.overlays.view import View

__all__ = ["Overlay", "Sight", "View"]
