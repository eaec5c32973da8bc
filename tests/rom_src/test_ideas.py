"""The variants that each add one idea to a baseline. Their cycles mean something only if they
give its results."""

import pytest

from harness.lab import ideas


@pytest.mark.parametrize("variant", ideas.STEP_VARIANTS)
def test_a_variant_of_step_ends_where_step_does(runner, cases, variant):
    for case in cases.moves[::2]:
        assert runner.move(variant, case.move)[0].end == case.expected["step"].end, case.place


def test_with_no_idea_the_variant_costs_exactly_what_step_does(runner, cases):
    for case in cases.moves[::5]:
        assert runner.move("step_with_nothing", case.move) == runner.move("step", case.move)


@pytest.mark.parametrize("variant", ideas.NAIVE_VARIANTS)
def test_a_variant_of_naive_has_the_same_hits(runner, cases, variant):
    for case in cases.crowds:
        runner.place(case.crowd)
        assert runner.run_pass(variant)[0].hits == case.hits, case.place
