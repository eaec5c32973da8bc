"""Decides whether a new recording is a test of some suite."""

import warnings
from pathlib import Path

from harness.movies import MOVIE_SUFFIX
from harness.suites.settings import SETTINGS_NAME, load_settings
from harness.suites.suite import Suite
from harness.support.errors import HarnessError


def plan_recording(path: Path, playing: Suite, suite_was_named: bool) -> tuple[Path, Suite | None]:
    """Gives where the movie goes, and the suite whose golden for it should be written.

    That is the suite being played, for a bare name or a path in its folder. Or it is one with a
    settings file beside the movie that names the ROM being played.
    """
    folder, is_movie = path.parent, path.suffix.lower() == MOVIE_SUFFIX
    if suite_was_named and (len(path.parts) == 1 or folder.resolve() == playing.folder.resolve()):
        return playing.folder / (path.name if is_movie else path.name + MOVIE_SUFFIX), playing
    if is_movie and (folder / SETTINGS_NAME).is_file():
        try:
            beside = load_settings(folder)
            if beside.rom.resolve() == playing.rom.resolve():
                beside.build()
                return path, beside
        except HarnessError as error:  # which is no reason to refuse the movie
            warnings.warn(f"no golden will be written: {error}", stacklevel=1)
    return path, None
