"""masked on the ROM."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.lab import faults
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


def run(rig, crowd):
    rig.place(crowd)
    return rig.run_pass("masked")[0]


def test_all_shipped_crowds(rig, cases):
    assert len(cases.crowds) == 128
    for case in cases.crowds:
        seen = run(rig, case.crowd)
        got = len(seen.pairs), len(seen.box_tests), seen.hits
        assert got == (case.pairs, case.box_tests, case.hits), case.place


@given(crowd=crowds())
def test_any_crowd_matches_the_model(rig, crowd):
    assert list(faults.in_pass("masked", crowd, run(rig, crowd))) == []


def test_a_full_table_can_have_496_hits(rig):
    seen = run(rig, dict.fromkeys(range(SLOTS), Actor(9, 9, 1, 1, team=1, mask=1)))
    assert seen.hits == list(itertools.combinations(range(SLOTS), 2))
    assert len(seen.handlers) == 2 * 496
    assert [i for i, _ in seen.row_boxes] == list(range(SLOTS - 1))


@pytest.mark.parametrize(("dx", "dy"), list(itertools.product([-8, -7, 7, 8], repeat=2)))
def test_sharing_a_pixel_hits_and_touching_does_not(rig, dx, dy):
    crowd = {0: Actor(50, 50, 8, 8, 1, 1), 31: Actor(50 + dx, 50 + dy, 8, 8, 1, 1)}
    assert run(rig, crowd).hits == ([(0, 31)] if abs(dx) == abs(dy) == 7 else [])


def test_a_row_whose_pairs_are_all_skipped_computes_no_box(rig):
    seen = run(rig, dict.fromkeys(range(5), Actor(9, 9, 8, 8, team=0b010, mask=0b101)))
    assert len(seen.pairs) == 10
    assert seen.row_boxes == seen.box_tests == []


def test_only_the_lower_slots_mask_is_consulted(rig):
    keen, aloof = Actor(9, 9, 8, 8, team=1, mask=2), Actor(9, 9, 8, 8, team=2, mask=0)
    assert run(rig, {0: keen, 1: aloof}).hits == [(0, 1)]
    assert run(rig, {0: aloof, 1: keen}).hits == []
