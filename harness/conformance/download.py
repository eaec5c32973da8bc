"""Clones a repository of test ROMs at its pinned commit."""

import os
import subprocess
import tempfile
from pathlib import Path

from harness.conformance.sources import Source
from harness.support.errors import HarnessError
from harness.support.output import writing

# Git sets these for its hooks. Left set, they would aim our commands at the user's repository.
REPOSITORY_VARIABLES = (
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
)
GIVE_UP_WHEN_STALLED = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60")


def download(source: Source, folder: Path) -> Path:
    """Clones a source into the folder, where it appears whole and checked, or not at all."""
    target = folder / source.name
    with writing(folder):
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise HarnessError("this holds no test ROMs; move it out of the way", target)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as temporary:
            clone = Path(temporary) / source.name
            clone.mkdir()
            _git(source, clone, "init")
            _git(source, clone, "fetch", "--depth=1", source.url, source.commit)
            _git(source, clone, "checkout", "--detach", source.commit)
            _check(source, clone)
            clone.replace(target)
    return target


def _git(source: Source, clone: Path, *arguments: str) -> None:
    inherited = {key: value for key, value in os.environ.items() if key not in REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            ["git", *GIVE_UP_WHEN_STALLED, *arguments],
            cwd=clone,
            env=inherited | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        cause = f"cannot download it without git: {error.strerror}"
        raise HarnessError(cause, source.url) from error
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
        cause = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
        raise HarnessError(cause.removeprefix("fatal: "), source.url, f"git {arguments[0]}")


def _check(source: Source, clone: Path) -> None:
    for path in source.checksums:
        try:
            source.read(clone, path)
        except HarnessError as error:
            raise HarnessError(error.cause, source.url, path) from error
