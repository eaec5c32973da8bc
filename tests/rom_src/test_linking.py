"""The routines stand alone: a second ROM links them, with nothing from the game in reach."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from emu import PowerOn
from harness import Game
from harness.lab import build, rules
from harness.lab.rules import Actor

pytestmark = pytest.mark.skipif(not shutil.which("ca65"), reason=build.NEEDS_CC65)


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for source in (build.SOURCE / "collision", Path(__file__).parent / "minimal"):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    for path in folder.glob("*.s"):
        run(folder, "ca65", "-g", path.name)
    return folder


@pytest.fixture(scope="module")
def minimal(project):
    objects = sorted(path.with_suffix(".o").name for path in project.glob("*.s"))
    run(project, "ld65", "-C", "minimal.cfg", "--dbgfile", "a.dbg", "-o", "a.nes", *objects)
    game = Game.open(project / "a.nes", power_on=PowerOn(ram="random"))
    game.run_until("finished")
    return game


def test_all_six_work_in_a_second_rom_that_clears_no_ram(minimal):
    assert list(minimal.read("landings")) == [20 * 8 - 8] * 3
    assert minimal["hits"] == 3


@pytest.mark.parametrize("routine", [*rules.PAIR_ROUTINES, *rules.MOVERS])
def test_cycles_are_the_same_as_in_the_lab(minimal, runner, routine):
    runner.place({slot: Actor(20 * slot, 100, 12, 12, 1, 1) for slot in range(10)})
    runner.actors.write(0, vx=1000, vy=1000, sx=0, sy=0)
    for symbol in minimal.symbols:
        if symbol.size and (symbol.name.startswith("actor_") or symbol.name == "level_map"):
            minimal.write(symbol.name, runner.game.read(symbol.name))
    minimal.call("regroup")
    minimal.call("survey_level")
    assert minimal.call(routine).cycles == runner.game.call(routine).cycles


@pytest.mark.parametrize("routine", [*rules.PAIR_ROUTINES, *rules.MOVERS])
def test_a_routine_needs_only_the_files_that_the_include_file_lists(project, routine):
    listed = re.search(rf";   (?:\w+, )*{routine}\b.*", (project / "collision.inc").read_text())
    objects = {f"{name}.o" for name in ("actors", routine, *re.findall(r"(\w+)\.s", listed[0]))}
    (project / "user.asm").write_text(
        f'.include "collision.inc"\non_hit: jmp {routine}\n'
        + "".join(f'.segment "{name}"\n' for name in ("HEADER", "VECTORS", "COLLISION_RAM"))
    )
    run(project, "ca65", "user.asm")
    run(project, "ld65", "-C", "minimal.cfg", "-o", "b.nes", "user.o", *objects)
