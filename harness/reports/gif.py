"""Writes an animated GIF a picture at a time, since Pillow's `save` holds them all in memory."""

from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

# Times are in hundredths of a second. Browsers stretch any shorter delay to a tenth.
SHORTEST_DELAY, LONGEST_DELAY = 2, 0xFFFF
TRANSPARENT, MOST_COLOURS = 0, 255
LEAVE_IN_PLACE = 1
TRAILER = b";"


class _Patch(NamedTuple):
    """Holds what changed from the picture before."""

    image: Image.Image
    corner: tuple[int, int]
    start: int


class GifWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self.pictures = 0
        self._stream = stream
        self._shown: NDArray[np.uint32] | None = None
        self._pending: _Patch | None = None  # its delay is not known until the next one comes

    def is_ready_at(self, seconds: float) -> bool:
        """Says whether a picture may come so soon. Dropping the others keeps the GIF's speed."""
        return self._pending is None or _ticks(seconds) > self._pending.start

    def add(self, picture: Image.Image, seconds: float) -> None:
        pixels = np.frombuffer(picture.tobytes("raw", "RGBX"), "<u4").reshape(picture.size[::-1])
        if self._shown is None:
            header, _ = GifImagePlugin.getheader(Image.new("P", picture.size), info={"loop": 0})
            self._stream.writelines(header)
            self._shown = ~pixels
        start = self._flush(seconds)
        self._pending = _Patch(*_patch(pixels, pixels != self._shown), start)
        self._shown = pixels
        self.pictures += 1

    def finish(self, seconds: float) -> None:
        self._flush(seconds)
        self._stream.write(TRAILER)

    def _flush(self, seconds: float) -> int:
        """Writes the pending picture, and returns when it ends: at `seconds`, or a tick late."""
        if self._pending is None:
            return _ticks(seconds)
        image, corner, start = self._pending
        end = max(_ticks(seconds), start + SHORTEST_DELAY)
        pieces = GifImagePlugin.getdata(
            image,
            corner,
            duration=10 * min(end - start, LONGEST_DELAY),
            transparency=TRANSPARENT,
            disposal=LEAVE_IN_PLACE,
            include_color_table=True,
        )
        self._stream.writelines(pieces)
        pieces.clear()  # they hang on a class, which only the cycle collector would free
        return end


def _ticks(seconds: float) -> int:
    return round(100 * seconds)


def _patch(
    pixels: NDArray[np.uint32], changed: NDArray[np.bool_]
) -> tuple[Image.Image, tuple[int, int]]:
    """Crops to the changes, with a palette of their own, and makes the other pixels transparent."""
    left, top, right, bottom = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
    pixels, changed = pixels[top:bottom, left:right], changed[top:bottom, left:right]
    colours, which = np.unique(pixels[changed], return_inverse=True)
    palette = colours.view(np.uint8).reshape(-1, 4)[:, :3]
    if len(colours) > MOST_COLOURS:
        reduced = Image.fromarray(palette[which][np.newaxis]).quantize(MOST_COLOURS)
        palette = np.array(reduced.getpalette(), np.uint8).reshape(-1, 3)[:MOST_COLOURS]
        which = np.asarray(reduced)[0]
    indices = np.full(changed.shape, TRANSPARENT, np.uint8)
    indices[changed] = which + 1
    image = Image.fromarray(indices)
    image.putpalette(bytes(3) + palette.tobytes())
    return image, (left, top)
