"""The models, against results that they had no part in."""

from harness.lab import CASES, rules
from harness.lab.cases import load_cases
from harness.lab.rules import Actor
from tests.outside import shared_file

SHIPPED = load_cases(CASES)


def test_the_shipped_cases_are_a_true_copy():
    assert CASES.read_text() == shared_file("data/collision-cases.json").read_text()


def test_the_mover_models_give_the_shipped_results():
    for case in SHIPPED.moves:
        for mover, expected in case.expected.items():
            assert rules.MODELS[mover](case.move) == expected, case.place


def test_the_masked_model_gives_the_shipped_results():
    for case in SHIPPED.crowds:
        pairs, box_tests, hits = rules.masked(case.crowd)
        assert (len(pairs), len(box_tests), hits) == (case.pairs, case.box_tests, case.hits)


def test_one_sided_names_the_kind_that_wants_first():
    def kind(team, mask):
        return Actor(0, 0, 1, 1, team, mask)

    kinds = {"cat": kind(0b001, 0b110), "mouse": kind(0b010, 0), "dog": kind(0b100, 0b101)}
    assert rules.one_sided(kinds) == [("cat", "mouse")]
