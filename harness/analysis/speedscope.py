"""Writes a profile for speedscope, which draws it as a flame graph."""

import json
from pathlib import Path

from harness.analysis.profile import Profile
from harness.game.symbols.code import Code
from harness.support.output import replacing

SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def write_speedscope(profile: Profile, code: Code, name: str, path: Path) -> None:
    numbers = {place: number for number, place in enumerate(profile.routines)}
    frames = []
    for place in numbers:
        site = code.source_location(place)
        source = {"file": site.file, "line": site.line} if site.file else {}
        frames.append({"name": code.routine_name(place), **source})
    paths = sorted(profile.paths)
    sampled = {
        "type": "sampled",
        "name": f"{name}, in CPU cycles",
        "unit": "none",
        "startValue": 0,
        "endValue": profile.paths.total(),
        "samples": [[numbers[place] for place in each] for each in paths],
        "weights": [profile.paths[each] for each in paths],
    }
    with replacing(path) as stream:
        json.dump({"$schema": SCHEMA, "shared": {"frames": frames}, "profiles": [sampled]}, stream)
