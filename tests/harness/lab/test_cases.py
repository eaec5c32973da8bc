import pytest

from harness import HarnessError
from harness.lab.cases import load_cases

ABSENT = object()


def refusal(path):
    with pytest.raises(HarnessError) as error:
        load_cases(path)
    return str(error.value).removeprefix(f"{path}: ")


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["format"], 2, "format: format 2 is newer than this release reads"),
        (["shapes", "/"], [1] * 8, "shapes.'/': not one of the ROM's 12 shapes"),
        (["levels", 1], ["."], "levels[1]: must be a list of 30 strings"),
        (["levels", 0, 4], "..", "levels[0][4]: must be a string of 32 characters"),
        (["levels", 0, 4], "?" * 32, "levels[0][4]: '?' is not in shapes"),
        (["moves"], {}, "moves: must be a list"),
        (["moves", 1], None, "moves[1]: must be an object"),
        (["moves", 1, "level"], -1, "moves[1].level: no level -1; there are 6"),
        (["moves", 1, "w"], 17, "moves[1].w: must be from 1 to 16, not 17"),
        (["moves", 1, "h"], True, "moves[1].h: must be a whole number"),
        (["moves", 1, "start", "x"], 256, "moves[1].start.x: must be from 0 to 255, not 256"),
        (["moves", 1, "start", "y"], 240, "moves[1].start.y: must be from 0 to 239, not 240"),
        (["moves", 1, "start", "sx"], 129, "moves[1].start.sx: must be from -128 to 128"),
        (["moves", 1, "start", "vy"], -4097, "moves[1].start.vy: must be from -4096 to 4096"),
        (["moves", 1, "sweep"], ABSENT, "moves[1]: the key 'sweep' is missing"),
        (["moves", 1, "step", "probes"], ABSENT, "moves[1].step: the key 'probes' is missing"),
        (["crowds", 1, "actors"], [None] * 33, "crowds[1].actors: has 33 slots; the ROM has 32"),
        (["crowds", 0, "actors", 0, "x"], 234, "crowds[0].actors[0].x: must be from 0 to 233"),
        (["crowds", 0, "actors", 2, "team"], 256, "crowds[0].actors[2].team: must be from 0 to"),
        (["crowds", 0, "hits", 1], [0], "crowds[0].hits[1]: must be a list of two slots"),
        (["crowds", 0, "hits"], ABSENT, "crowds[0]: the key 'hits' is missing"),
    ],
)
def test_a_bad_case_is_refused_by_place(few_cases, saved, keys, value, message):
    *parents, last = keys
    target = few_cases
    for key in parents:
        target = target[key]
    if value is ABSENT:
        del target[last]
    else:
        target[last] = value
    assert refusal(saved(few_cases)).startswith(message)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1, column 1: not valid JSON"),
        (b'{"moves":\n[}', "line 2, column 2: not valid JSON"),
        (b"\x89PNG\xff\xfe", "not a JSON file"),
        (b"[]", "must be an object"),
        (b"{}", "holds no moves and no crowds"),
        (b'{"shapes": {}, "levels": [], "moves": [], "crowds": []}', "holds no moves"),
    ],
)
def test_a_file_that_checks_nothing_is_refused(tmp_path, content, message):
    path = tmp_path / "cases.json"
    path.write_bytes(content)
    assert refusal(path).startswith(message)


def test_a_misspelt_list_is_not_taken_for_an_absent_one(few_cases, saved):
    few_cases["crowd"] = few_cases.pop("crowds")
    assert refusal(saved(few_cases)) == "unknown key 'crowd'; did you mean 'crowds'?"


def test_crowds_need_no_levels(few_cases, saved):
    cases = load_cases(saved({"crowds": few_cases["crowds"]}))
    assert (len(cases.moves), len(cases.crowds)) == (0, 2)


def test_shapes_are_known_by_their_bytes_not_their_characters(few_cases, saved):
    few_cases["shapes"] = {"X": few_cases["shapes"]["|"]}
    few_cases["levels"] = [["X" * 32] * 30]
    assert set(load_cases(saved(few_cases)).moves[0].move.level.tiles) == {"thin_wall"}
