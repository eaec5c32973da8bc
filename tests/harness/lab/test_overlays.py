"""The pairs and probes that are drawn are those of the models."""

import pytest

from harness.game.build import Build
from harness.lab import ROM, SUITE, rules
from harness.lab.inspector import open_lab
from harness.lab.overlays import collision_overlays
from harness.lab.updates import watching
from harness.movies import load_movie
from harness.overlays import OverlayRenderer
from tests.harness import toy
from tests.harness.kit import fm2, play, put, run_of


def played(path):
    """Each update as `verify` sees it, and the overlays at the end of its frame."""
    movie, lab = load_movie(path), open_lab()
    done = {}  # the probes of each update, by its last frame

    def note_done():
        done[lab.console.frame] = len(visits)
        visits.clear()

    with (
        watching(lab) as updates,
        lab.console.hook(lab.symbols.value("update::done"), note_done),
        lab.console.record_visits([lab.symbols.value("probe")]) as visits,
    ):
        for _ in play(movie, lab.console):
            pass
    build = Build(ROM, SUITE / "layout.toml")
    pairs, probes = collision_overlays(build)
    view = OverlayRenderer(run_of(build, path, video=True), extra=[pairs, probes])
    view.choose(["pairs", "probes"])
    by_frame = dict(zip(done, updates, strict=True))
    for frame, *_ in view.run.frames():
        if frame in by_frame:
            view.paint(1)
            assert len(probes.probes) == done[frame]
            yield by_frame[frame], pairs, probes


def check(update, pairs, probes):
    expected = rules.PAIR_ROUTINES[update.pair_routine](update.crowd)
    assert pairs.routine == update.pair_routine
    assert (pairs.tested, pairs.hits) == (set(expected.box_tests), set(expected.hits))
    assert pairs.skipped == set(rules.masked(update.crowd).pairs) - pairs.tested
    for area, solid in probes.probes:
        assert update.level.solid(*area) == solid


@pytest.mark.parametrize(
    "name", ["slopes-both-ways-step", "fast-fall-on-to-a-thin-floor", "enemies-bumping"]
)
def test_in_recorded_play(name):
    assert len([check(*seen) for seen in played(SUITE / f"{name}.fm2")]) > 100


def test_in_updates_that_span_two_frames(tmp_path):
    next_room, slowest = ["US", *[""] * 12], [*["SB"] * 3, *[""] * 3] * 2
    movie = put(tmp_path / "m.fm2", fm2(*[""] * 8, *next_room * 2, *slowest, *[""] * 40))
    frames = []
    for update, pairs, probes in played(movie):
        check(update, pairs, probes)
        frames.append(update.frame)
    assert (update.mover, pairs.routine, len(pairs.tested)) == ("step", "naive", 496)
    assert frames[-1] - frames[-11] >= 20


def test_another_game_cannot_have_them(tmp_path):
    build = Build(toy.build(tmp_path), tmp_path / "layout.toml")
    assert all(overlay.missing_requirement for overlay in collision_overlays(build))
