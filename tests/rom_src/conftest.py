import pytest

from harness.lab import CASES
from harness.lab.cases import load_cases
from harness.lab.runner import RoutineRunner


@pytest.fixture(scope="module")
def runner():
    """Shared, since every use sets up all that the routine under test reads."""
    return RoutineRunner()


@pytest.fixture(scope="session")
def cases():
    return load_cases(CASES)
