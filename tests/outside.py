"""Finds test data that others made and that this repository may not hold."""

import os
import shutil
from pathlib import Path

import pytest

from harness.conformance.sources import ACCURACY_COIN, TEST_ROMS, default_folder, find_clone

ROOT = Path(__file__).resolve().parents[1]
DATA_VARIABLE = "NES_TEST_DATA"
DATA = Path(os.environ[DATA_VARIABLE]).resolve() if os.environ.get(DATA_VARIABLE) else None

# In CI a core that failed to compile must fail these tests, not skip them.
needs_compiler = pytest.mark.skipif(
    not (shutil.which("cc") or os.environ.get("CI")), reason="needs a C compiler"
)


def shared_file(name):
    """A file of the folder of outside data. In CI, a folder that is named must be complete."""
    if DATA and (DATA / name).exists():
        return DATA / name
    if DATA and os.environ.get("CI"):
        pytest.fail(f"{DATA / name} is missing")
    pytest.skip(f"needs {name} in ${DATA_VARIABLE}; docs/testing.md says where to get it")


def clone_of(source):
    """The folder of nes-test-roms or AccuracyCoin, in that folder or where `conformance` looks."""
    clone = (DATA and find_clone(source, DATA)) or find_clone(source, default_folder())
    if clone is None:
        advice = "run `nes-harness conformance --download`, or put a clone in $NES_TEST_DATA"
        pytest.skip(f"needs {source.name}: {advice}")
    return clone


def outside_rom(path):
    """A file of nes-test-roms, such as "other/nestest.nes"; or "AccuracyCoin.nes"."""
    file = clone_of(ACCURACY_COIN if path in ACCURACY_COIN.checksums else TEST_ROMS) / path
    if not file.is_file():
        pytest.fail(f"{file} is missing")
    return file
