"""Finds test data that others made and that this repository may not hold."""

import os
import shutil
from pathlib import Path

import pytest

from harness.conformance.sources import ACCURACY_COIN, TEST_ROMS, default_folder, find_clone

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

# In CI a core that failed to compile must fail these tests, not skip them.
needs_compiler = pytest.mark.skipif(
    not (shutil.which("cc") or os.environ.get("CI")), reason="needs a C compiler"
)


def shared_file(name):
    """A file of the data folder beside the checkout. CI must have all of that folder or none."""
    path = SHARED / name
    if not path.exists():
        if os.environ.get("CI") and SHARED.exists():
            pytest.fail(f"../shared/{name} is missing")
        pytest.skip(f"needs ../shared/{name}; docs/testing.md says where to get it")
    return path


def clone_of(source):
    """The folder of nes-test-roms or AccuracyCoin, found as `nes-harness conformance` finds it."""
    clone = find_clone(source, default_folder())
    if clone is None:
        advice = "run `nes-harness conformance --download`, or set NES_TEST_ROMS to its folder"
        pytest.skip(f"needs {source.name}: {advice}")
    return clone


def outside_rom(path):
    """A file of nes-test-roms, such as "other/nestest.nes"; or "AccuracyCoin.nes"."""
    file = clone_of(ACCURACY_COIN if path in ACCURACY_COIN.checksums else TEST_ROMS) / path
    if not file.is_file():
        pytest.fail(f"{file} is missing")
    return file
