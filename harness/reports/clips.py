"""Turns a replay into a GIF or PNG files."""

from collections.abc import Sequence
from pathlib import Path

from emu import FRAME_RATE
from harness.movies import Movie
from harness.overlays import OverlayRenderer
from harness.reports.gif import GifWriter
from harness.support.errors import CrashError, HarnessError
from harness.support.output import check_output, replacing_binary, with_folder, write_png


def write_clip(
    view: OverlayRenderer,
    movie: Movie,
    frames: range,
    scale: int,
    path: Path,
    inputs: Sequence[Path | None],
) -> int:
    """The path's suffix says which kind. Gives the number of pictures."""
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix not in (".gif", ".png", ""):
        raise HarnessError("name a .gif, a .png, or a folder for a PNG of each frame", path)
    if suffix:
        check_output(path, suffix, inputs)
    if suffix == ".gif":
        return _write_gif(view, movie, frames, scale, path)
    if suffix == ".png":
        frames = frames[-1:]
    for frame in view.follow(movie, frames):
        file = path if suffix else with_folder(path / f"{frame:06}.png")
        write_png(view.paint(scale).image, file)
    return len(frames)


def _write_gif(view: OverlayRenderer, movie: Movie, frames: range, scale: int, path: Path) -> int:
    def seconds(frame: int) -> float:
        return (frame - frames.start) / FRAME_RATE

    crash = None
    with replacing_binary(path) as stream:
        gif = GifWriter(stream)
        try:
            for frame in view.follow(movie, frames):
                if gif.is_ready_at(seconds(frame)):
                    gif.add(view.paint(scale).image, seconds(frame))
        except CrashError as error:
            if not gif.pictures:
                raise
            crash = error  # the clip that leads up to a crash is worth having
        gif.finish(seconds(crash.frame if crash else frames[-1] + frames.step))
    if crash:
        raise CrashError(f"{crash.cause}; {path} leads up to it", movie.path, crash.frame)
    return gif.pictures
