import json

import pytest

from harness.lab import CASES


@pytest.fixture
def few_cases():
    """The start of the shipped file, to change and save."""
    cases = json.loads(CASES.read_text())
    return {**cases, "moves": cases["moves"][:3], "crowds": cases["crowds"][:2]}


@pytest.fixture
def saved(tmp_path):
    def save(cases):
        path = tmp_path / "cases.json"
        path.write_text(json.dumps(cases))
        return path

    return save
