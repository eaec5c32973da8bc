"""Finds test data that others made and that this repository may not hold."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def shared_file(name):
    """A file of the data folder beside the checkout. CI must have all of that folder or none."""
    path = SHARED / name
    if not path.exists():
        if os.environ.get("CI") and SHARED.exists():
            pytest.fail(f"../shared/{name} is missing")
        pytest.skip(f"needs ../shared/{name}; docs/testing.md says where to get it")
    return path
