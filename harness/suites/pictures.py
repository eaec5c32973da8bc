"""Keeps a few whole pictures beside a golden, whose digests alone could show nothing."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emu.hardware import HEIGHT, WIDTH
from harness.run import Run
from harness.support.errors import HarnessError
from harness.support.pictures import Picture, difference, opened_png, write_png
from harness.support.wording import too_new
from harness.traces.media import MOST_REFERENCES

FORMAT = 1
NOTE = "nes-harness pictures"  # the format, and then the number of each picture's frame or update


class Shown(NamedTuple):
    caption: str
    picture: Picture


def write_references(pictures: dict[int, Picture], path: Path) -> None:
    numbers = " ".join(map(str, [FORMAT, *pictures]))
    write_png(np.hstack(list(pictures.values())), path, {NOTE: numbers})


def read_references(path: Path) -> dict[int, Picture]:
    with opened_png(path) as image:
        version, *numbers = map(int, str(image.info.get(NOTE)).split())
        if version > FORMAT:
            raise HarnessError(too_new(version, FORMAT), path)
        if len(numbers) > MOST_REFERENCES or image.size != (WIDTH * len(numbers), HEIGHT):
            raise ValueError
        return dict(
            zip(numbers, np.hsplit(np.asarray(image.convert("RGB")), len(numbers)), strict=True)
        )


def pictures_of_fault(run: Run, frame: int, references: Path, unit: str) -> list[Shown]:
    """Gives the first wrong picture; and the first reference after it that differs, marked."""
    run = run.fork(video=True)
    shown = [Shown(f"Frame {frame}, the first that differs", _picture_in(run, frame))]
    try:
        expected = read_references(references) if references.exists() else {}
    except HarnessError as error:
        warnings.warn(str(error), stacklevel=1)
        return shown
    for number, picture in expected.items():
        with suppress(IndexError):  # the run ended before it
            at = number if run.update_frames is None else run.update_frames[number]
            if at >= frame and (found := difference(picture, got := _picture_in(run, at))):
                shown.append(Shown(f"Expected in {unit} {number}", picture))
                return [*shown, Shown("Got", got), Shown(found[0].capitalize(), found[1])]
    return shown


def _picture_in(run: Run, frame: int) -> Picture:
    run.seek(frame + 1)
    return run.console.screen
