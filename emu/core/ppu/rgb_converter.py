"""Turns the PPU's colours and tints into RGB. It runs only when someone looks at the screen."""

from typing import Annotated, Final, final

from emu.core.part import UNSAVED, Part, entry
from emu.core.ppu.picture import GREYSCALE, PIXELS, Picture

SHADES: Final = 8 * 64  # by emphasis bits, and then colour


@final
class RgbConverter(Part):
    shades: Annotated[bytearray, 3 * SHADES, UNSAVED]
    rgb: Annotated[bytearray, 3 * PIXELS, UNSAVED]

    @entry
    def convert(self, picture: Picture) -> None:
        for pixel in range(PIXELS):
            tint = picture.tints[pixel]
            colour = picture.colours[pixel] & (0x30 if tint & GREYSCALE else 0x3F)
            shade = 3 * (tint >> 5 << 6 | colour)
            for primary in range(3):
                self.rgb[3 * pixel + primary] = self.shades[shade + primary]
