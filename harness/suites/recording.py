"""A new recording: whether it is a test of some suite, and then its golden."""

import shutil
import warnings
from pathlib import Path

from harness.movies import MOVIE_SUFFIX
from harness.suites.regress import Result, run_suite
from harness.suites.suite import SETTINGS_NAME, Suite, load_settings
from harness.support.errors import HarnessError
from harness.support.output import writing


def plan_recording(path: Path, playing: Suite, suite_was_named: bool) -> tuple[Path, Suite | None]:
    """Where the movie goes, and the suite whose golden for it should be written.

    That is the suite being played, for a bare name or a path in its folder. Or it is one with a
    settings file beside the movie that names the ROM being played.
    """
    folder = path.parent
    if suite_was_named and (len(path.parts) == 1 or folder.resolve() == playing.folder.resolve()):
        name = path.name if _is_movie(path) else path.name + MOVIE_SUFFIX
        return playing.folder / name, playing
    if _is_movie(path) and (folder / SETTINGS_NAME).is_file():
        try:
            beside = load_settings(folder)
            if beside.rom.resolve() == playing.rom.resolve():
                beside.build()
                return path, beside
        except HarnessError as error:  # which is no reason to refuse the movie
            warnings.warn(f"no golden will be written: {error}", stacklevel=1)
    return path, None


def keep_older(recording: Path) -> Path | None:
    """Running the same command again should not cost the last take."""
    if not recording.is_file() or not recording.stat().st_size:
        return None
    copy = recording.with_name(f"{recording.name}.bak")
    with writing(copy):
        shutil.copyfile(recording, copy)
    return copy


def write_golden(suite: Suite, movie: Path) -> Result:
    """By a replay with no window, which also proves that the movie replays."""
    (result,) = run_suite(suite.only(movie), update=True)
    return result


def _is_movie(path: Path) -> bool:
    return path.suffix.lower() == MOVIE_SUFFIX
