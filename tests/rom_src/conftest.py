import pytest

from harness.lab import CASES
from harness.lab.cases import load_cases
from harness.lab.rig import Rig


@pytest.fixture(scope="module")
def rig():
    """Shared, since every use sets up all that the routine under test reads."""
    return Rig()


@pytest.fixture(scope="session")
def cases():
    return load_cases(CASES)
