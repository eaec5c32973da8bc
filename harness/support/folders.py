"""Finds our own folders in the user's home."""

import os
from pathlib import Path

import platformdirs

NAME = "nes-harness"


def cache_folder() -> Path:
    return _folder(platformdirs.user_cache_path(NAME, False), "XDG_CACHE_HOME", ".cache")


def config_folder() -> Path:
    return _folder(platformdirs.user_config_path(NAME, False), "XDG_CONFIG_HOME", ".config")


def data_folder() -> Path:
    return _folder(platformdirs.user_data_path(NAME, False), "XDG_DATA_HOME", ".local/share")


def _folder(usual: Path, variable: str, default: str) -> Path:
    """Prefers the XDG folder if it exists, since the first release used it on every system."""
    xdg = Path(os.environ.get(variable) or Path.home() / default) / NAME
    return xdg if xdg.is_dir() else usual
