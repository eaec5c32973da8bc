"""naive, masked and grouped on the ROM."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.lab import faults, random_cases, rules
from harness.lab.rules import HEIGHT, SLOTS, WIDTH, Actor


@st.composite
def crowds(draw):
    """Huddled in one corner of the level, so that boxes meet and reach its edges."""
    right, bottom = draw(st.booleans()), draw(st.booleans())
    size, offset = st.integers(1, 24), st.integers(0, 30)
    byte = st.integers(0, 255) | st.sampled_from([1, 2, 4, 128])
    actors = st.tuples(offset, offset, size, size, byte, byte)
    return {
        slot: Actor(WIDTH - w - x if right else x, HEIGHT - h - y if bottom else y, w, h, *teams)
        for slot, (x, y, w, h, *teams) in draw(
            st.dictionaries(st.integers(0, SLOTS - 1), actors)
        ).items()
    }


@pytest.fixture(params=rules.PAIR_ROUTINES)
def routine(request):
    return request.param


def run(runner, routine, crowd):
    runner.place(crowd)
    return runner.run_pass(routine)[0]


def test_all_shipped_crowds(runner, cases, routine):
    assert len(cases.crowds) == 128
    for case in cases.crowds:
        seen = run(runner, routine, case.crowd)
        assert seen.hits == case.hits, case.place
        assert len(seen.pairs) == (case.box_tests if routine == "grouped" else case.pairs)
        assert len(seen.box_tests) == (case.pairs if routine == "naive" else case.box_tests)


@pytest.mark.parametrize("routine", rules.PAIR_ROUTINES)
@given(crowd=crowds())
def test_any_crowd_matches_the_model(runner, routine, crowd):
    assert list(faults.in_pass(routine, crowd, run(runner, routine, crowd))) == []


def test_grouped_gives_maskeds_hits_on_random_crowds(runner):
    """`verify --random` runs as many as are wanted."""
    hits = 0
    for crowd in itertools.islice(random_cases.crowds(seed=1), 500):
        seen = run(runner, "grouped", crowd)
        assert seen.hits == runner.run_pass("masked")[0].hits, crowd
        hits += len(seen.hits)
    assert hits > 5000


def test_ungroup_leaves_the_pairs_of_those_who_remain(runner):
    dice = random.Random(0)
    for crowd in itertools.islice(random_cases.crowds(seed=3), 60):
        runner.place(crowd)
        for slot in dice.sample(sorted(crowd), len(crowd)):
            del crowd[slot]
            runner.actors.write(slot, kind="none")
            assert runner.game.call("ungroup", x=slot).registers.x == slot
            assert list(faults.in_pass("grouped", crowd, runner.run_pass("grouped")[0])) == []


def test_a_full_table_can_have_496_hits(runner, routine):
    seen = run(runner, routine, dict.fromkeys(range(SLOTS), Actor(9, 9, 1, 1, team=1, mask=1)))
    assert seen.hits == list(itertools.combinations(range(SLOTS), 2))
    assert len(seen.handlers) == 2 * 496
    assert [i for i, _ in seen.row_boxes] == ([] if routine == "naive" else list(range(SLOTS - 1)))


def test_every_slot_can_have_a_mask_of_its_own(runner, routine):
    crowd = {slot: Actor(9, 9, 1, 1, team=1 << slot % 6, mask=slot + 1) for slot in range(SLOTS)}
    assert run(runner, routine, crowd).hits == rules.masked(crowd).hits != []


@pytest.mark.parametrize(("dx", "dy"), list(itertools.product([-8, -7, 7, 8], repeat=2)))
def test_sharing_a_pixel_hits_and_touching_does_not(runner, routine, dx, dy):
    crowd = {0: Actor(50, 50, 8, 8, 1, 1), 31: Actor(50 + dx, 50 + dy, 8, 8, 1, 1)}
    assert run(runner, routine, crowd).hits == ([(0, 31)] if abs(dx) == abs(dy) == 7 else [])


@pytest.mark.parametrize(("routine", "pairs"), [("masked", 10), ("grouped", 0)])
def test_a_row_whose_pairs_are_all_skipped_computes_no_box(runner, routine, pairs):
    seen = run(runner, routine, dict.fromkeys(range(5), Actor(9, 9, 8, 8, team=0b010, mask=0b101)))
    assert len(seen.pairs) == pairs
    assert seen.row_boxes == seen.box_tests == []


def test_a_one_sided_mask_makes_the_result_depend_on_slot_order(runner, routine):
    keen, aloof = Actor(9, 9, 8, 8, team=1, mask=2), Actor(9, 9, 8, 8, team=2, mask=0)
    assert run(runner, routine, {0: keen, 1: aloof}).hits == [(0, 1)]
    assert run(runner, routine, {0: aloof, 1: keen}).hits == []
    (fault,) = faults.in_mask_symmetry({"aloof": aloof, "keen": keen}, bump=False)
    assert fault.startswith("keen wants aloof but aloof does not want keen")


def test_an_actor_on_two_teams_meets_whoever_wants_either_and_only_once(runner, routine):
    crowd = {
        slot: Actor(9, 9, 8, 8, team=0, mask=mask)
        for slot, mask in enumerate((0b001, 0b010, 0b011, 0b100))
    }
    crowd[4] = Actor(9, 9, 8, 8, team=0b011, mask=0)
    assert run(runner, routine, crowd).hits == [(0, 4), (1, 4), (2, 4)]
