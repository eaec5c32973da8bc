"""The build step: what it declares, what it refuses, and that a stale build is noticed."""

import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from emu import backend, core_description
from emu.compiler.build import BuildError, compile_unit
from emu.compiler.subset import UnsupportedError
from emu.compiler.translate import translate
from tests.outside import ROOT, needs_compiler

PRELUDE = """\
from enum import IntEnum
from typing import Annotated
from emu.core.part import Part, entry
HUGE = (1 << 62) + 5
SQUARES = (0, 1, 4, 9)
NAMES = {"a": 1}
class Colour(IntEnum):
    RED = 3
def double(n: int) -> int:
    return 2 * n
class Chip(Part):
    ram: Annotated[bytearray, 4]
    counts: Annotated[list[int], 2]
    flag: bool
"""
FIRST_LINE = PRELUDE.count("\n") + 1


def load(name, file):
    spec = importlib.util.spec_from_file_location(name, file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def chip(tmp_path, monkeypatch):
    def module_with(methods):
        file = tmp_path / "chip.py"
        file.write_text(PRELUDE + textwrap.indent(textwrap.dedent(methods), "    "))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "chip", raising=False)
        return importlib.import_module("chip")

    return module_with


@needs_compiler
def test_the_tests_are_running_on_the_compiled_core():
    assert core_description() == "compiled core"


@needs_compiler
def test_compiled_code_agrees_with_python_where_c_would_differ(chip, tmp_path):
    source = chip("""\
        @entry
        def compute(self, which: int) -> int:
            self.ram[1] = 0xFF
            self.counts[1] = -HUGE
            byte = self.ram[1]
            byte += 1
            match which:
                case 0:
                    return byte
                case 1:
                    return self.ram[1] << 24
                case 2:
                    return 1 << 20 * which
                case Colour.RED:
                    return double(SQUARES[which]) + self.flag
            return HUGE + 0xFFFF_FFFF
    """)
    compiled = load("chip", compile_unit(translate([source]), "chip", tmp_path / "out"))
    for module in (source, compiled):
        part = module.Chip()
        part.flag = True
        results = [part.compute(which) for which in range(5)]
        assert results == [256, 0xFF00_0000, 1 << 40, 19, (1 << 62) + 5 + 0xFFFF_FFFF]
        assert (bytes(part.ram), list(part.counts)) == (b"\0\xff\0\0", [0, -(1 << 62) - 5])


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("return n / 2", "Div"),
        ("return n**2", "Pow"),
        ("return self.ram[-1]", "negative index"),
        ("return self.ram[0:2]", "Slice"),
        ("return 1.5", "literal 1.5"),
        ("return (1, 2)[n]", "tuple"),
        ("return NAMES[n]", "NAMES"),
        ("return len(self.ram)", "len"),
        ("raise ValueError", "Raise"),
        ("for x in self.ram: pass", "range"),
    ],
)
def test_what_c_would_not_do_faithfully_is_refused_by_file_and_line(chip, statement, cause):
    module = chip(f"def method(self, n: int) -> int:\n    n += 1\n    {statement}\n")
    with pytest.raises(UnsupportedError, match=rf"chip\.py:{FIRST_LINE + 2}: .*{cause}"):
        translate([module])


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ("def method(self, n): pass", "the type None"),
        ("def method(self, n: str) -> None: pass", "str"),
        ("def method(self, n: int = 1) -> None: pass", "positional"),
        ("@staticmethod\ndef method() -> None: pass", "decorator"),
        ("@property\ndef size(self) -> int: return 1", "decorator"),
        ("size: int = 3", "class-level"),
        ("name: str", "str"),
    ],
)
def test_declarations_outside_the_subset_are_refused(chip, methods, cause):
    with pytest.raises(UnsupportedError, match=rf"chip\.py:\d+: .*{cause}"):
        translate([chip(methods + "\n")])


def test_cythons_own_errors_are_traced_to_the_source_line(chip, tmp_path):
    module = chip("def method(self) -> int:\n    n = 1\n\n    # a typo\n    return self.rom[n]\n")
    with pytest.raises(BuildError, match=rf"chip\.py:{FIRST_LINE + 4}: "):
        compile_unit(translate([module]), "chip", tmp_path)


def probe(folder):
    code = (
        "import emu; from tests import tiny; print(emu.core_description())\n"
        "for _ in range(2): emu.Console(tiny.rom('nop')).step()"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )


@needs_compiler
@pytest.mark.parametrize("fault", ["has changed", "not compiled"])
def test_a_stale_or_missing_extension_gives_one_warning_and_runs_the_source(tmp_path, fault):
    package = shutil.copytree(backend.PACKAGE, tmp_path / "emu")
    if fault == "has changed":
        with (package / "core" / "cpu.py").open("a") as source:
            source.write("# an edit\n")
    else:
        next(package.glob("_compiled.*")).unlink()
    result = probe(tmp_path)
    assert result.returncode == 0
    assert result.stdout.startswith("interpreted core")
    assert fault in result.stdout
    assert result.stderr.count("times slower") == 1


@needs_compiler
@pytest.mark.skipif(sys.platform != "linux", reason="needs GCC's bounds checks")
def test_a_bounds_checked_core_survives_random_programs_and_mutated_states():
    command = [sys.executable, "-m", "tests.emu.fuzz", "220"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert "220 programs and 220 mutated states ran" in result.stdout
