"""Draws what is in RAM over the game's picture, for the window, clips and reports. Needs no GL."""

from harness.overlays.frame import OverlayFrame
from harness.overlays.overlay import Overlay
from harness.overlays.renderer import OverlayRenderer

__all__ = ["Overlay", "OverlayFrame", "OverlayRenderer"]
