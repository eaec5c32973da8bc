"""Our own folders in the user's home, by the XDG conventions."""

import os
from pathlib import Path


def cache_folder() -> Path:
    return _folder("XDG_CACHE_HOME", ".cache")


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config")


def data_folder() -> Path:
    return _folder("XDG_DATA_HOME", ".local/share")


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "nes-harness"
