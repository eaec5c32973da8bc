"""The variants that each add one idea to a baseline. Their cycles mean something only if they
give its results."""

import pytest

from harness.lab import ideas


@pytest.mark.parametrize("variant", ideas.STEP_VARIANTS)
def test_a_variant_of_step_ends_where_step_does(rig, cases, variant):
    for case in cases.moves[::2]:
        assert rig.move(variant, case.move)[0].end == case.expected["step"].end, case.place


def test_with_no_idea_the_variant_costs_exactly_what_step_does(rig, cases):
    for case in cases.moves[::5]:
        assert rig.move("step_with_nothing", case.move) == rig.move("step", case.move)


@pytest.mark.parametrize("variant", ideas.NAIVE_VARIANTS)
def test_a_variant_of_naive_has_the_same_hits(rig, cases, variant):
    for case in cases.crowds:
        rig.place(case.crowd)
        assert rig.run_pass(variant)[0].hits == case.hits, case.place
