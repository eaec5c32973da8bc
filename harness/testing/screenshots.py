"""Pictures as PNG files, and how two differ."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness.support import output
from harness.support.errors import HarnessError
from harness.support.wording import count

Picture = NDArray[np.uint8]

MARK = (255, 0, 255)


def write_png(picture: Picture, path: Path) -> None:
    output.write_png(Image.fromarray(picture), output.with_folder(path))


def read_png(path: Path, like: Picture) -> Picture:
    height, width, _ = like.shape
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.size != (width, height):
                cause = f"is {image.width} x {image.height}, but the screen is {width} x {height}"
                raise HarnessError(cause, path)
            return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise HarnessError("cannot be read as a PNG picture", path) from error


def difference(expected: Picture, got: Picture) -> tuple[str, Picture] | None:
    """In words, and as the picture dimmed with the wrong pixels marked."""
    wrong = (expected != got).any(axis=2)
    rows, columns = np.nonzero(wrong)
    if not len(rows):
        return None
    marked = got // 3
    marked[wrong] = MARK
    box = f"x {columns.min()}-{columns.max()}, y {rows.min()}-{rows.max()}"
    return f"it differs in {count(len(rows), 'pixel')}, within {box}", marked
