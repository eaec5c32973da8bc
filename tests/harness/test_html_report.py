import base64
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from emu import Console
from harness.lab import CASES, ROM, SUITE
from harness.movies import load_movie
from harness.overlays.canvas import WRONG
from harness.reports.html.plots import AREA, MOST_BARS, cycles_plot, field_plot
from tests.harness import toy
from tests.harness.built import WALKER, needs_cc65
from tests.harness.kit import edited, fm2, play, put
from tests.harness.toy import BOOT

pytestmark = pytest.mark.usefixtures("toy_folder")


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += f" {data}"

    def pictures(self, alt):
        sources = [each["src"] for tag, each in self.tags if tag == "img" and each["alt"] == alt]
        files = (base64.b64decode(s.removeprefix("data:image/png;base64,")) for s in sources)
        return [np.asarray(Image.open(io.BytesIO(file))) for file in files]

    def paths(self, kind):
        return [each["d"] for tag, each in self.tags if tag == "path" and each["class"] == kind]

    def assert_self_contained(self):
        assert not {"script", "link", "iframe", "object"} & {tag for tag, _ in self.tags}
        ids = {f"#{each['id']}" for _, each in self.tags if "id" in each}
        for _, attributes in self.tags:
            assert not any(name.startswith("on") for name in attributes)
            assert attributes.get("src", "data:").startswith("data:")
            assert "href" not in attributes or attributes["href"] in ids
        assert not re.search(r"url\(|@import", self.text)


def broken_suite(command, folder, name="walk"):
    toy.add_boxes(folder)
    put(Path(f"{name}.fm2"), fm2(*BOOT, "", "", "R", "R", ""))
    put(Path("still.fm2"), fm2(*BOOT))
    command("regress", ".", "--update")
    toy.build(folder, speed=30)
    toy.add_boxes(folder)


def test_a_failure_has_its_picture_fields_plot_writer_and_command(command, toy_folder):
    broken_suite(command, toy_folder)
    ran = command("regress", ".", "--html", "report.html", "--json")
    assert ran.status == 1
    page = Page()
    page.assert_self_contained()
    assert "2 recordings: 1 passed, 1 failed" in page.text
    assert "actors[0] (player).x 7 41 70" in page.text
    assert "written by STA $0304,X" in page.text
    play = "nes-harness play . --movie walk.fm2 --expect walk.trace --pause-at 7"
    assert [each["play"] for each in json.loads(ran.out)["results"]] == [None, play]
    assert play in page.text
    (picture,) = page.pictures("Frame 7")
    assert tuple(picture[200, 82]) == WRONG
    assert len(page.pictures("A close-up")) == 1
    assert page.paths("expected") != page.paths("actual")
    assert [path.count("V") for path in page.paths("expected")] == [2], "40, 41 and 42"
    assert len(page.pictures("The last frame")) == 2
    assert len(page.paths("work")) == 3


@needs_cc65
def test_a_failure_quotes_the_source_line_as_text(command, here, monkeypatch):
    def build(old, new):
        put(Path("walker.s"), edited(Path("walker.s").read_text(), old, new))
        line = "ca65 -g walker.s && ld65 -C nrom.cfg walker.o -o walker.nes --dbgfile walker.dbg"
        subprocess.run(line, shell=True, check=True)

    monkeypatch.chdir(shutil.copytree(WALKER, here / "walker"))
    build("sta player_x_hi\n@still", "sta player_x_hi ; <script>&amp;\n@still")
    command("init", "walker.nes")
    build("= $0180", "= $0280")
    assert command("regress", "tests", "--html", "report.html").status == 1
    assert "(walker.s:100) 100 | sta player_x_hi ; <script>&amp;" in Page().text
    Page().assert_self_contained()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("<img src=x onerror=alert(1)>", None),
        ("\"'><script>&lt;{{ 7 * 7 }}]]>", None),
        ("né\u202e\x1b\udcff", r"né\u202e\x1b\udcff"),
    ],
)
def test_names_stay_text(command, toy_folder, name, shown):
    broken_suite(command, toy_folder, name)
    assert command("regress", ".", "--html", "report.html", "--junit", "junit.xml").status == 1
    Page().assert_self_contained()
    assert Page().text.count(f"failed {shown or name}") == 3
    cases = list(ElementTree.parse("junit.xml").iter("testcase"))
    assert len(cases) == 2
    assert shown or name in [case.get("name") for case in cases]


def test_every_other_outcome_has_a_page(command):
    for name in ("short", "gone", "damaged", "other"):
        put(Path(f"{name}.fm2"), fm2(*BOOT, "", "", "A", ""))
    command("regress", ".", "--update")
    Path("gone.fm2").unlink()
    put(Path("short.fm2"), fm2(*BOOT))
    put(Path("other.fm2"), fm2(*BOOT, "", "", "", "B"))
    put(Path("damaged.trace"), "junk")
    put(Path("crash.fm2"), fm2(*BOOT, "S"))
    put(Path("new.fm2"), fm2(*BOOT))
    put(Path("junk.fm2"), "junk")
    assert command("regress", ".", "--html", "report.html").status == 2
    page = Page()
    page.assert_self_contained()
    assert "7 recordings: 5 failed, 2 error" in page.text
    assert "--movie crash.fm2 --pause-at 4" in page.text
    assert "--expect short.trace --pause-at 4" in page.text
    assert "live empty" in page.text, "the plot of a slot that should have emptied"
    assert len(page.pictures("The last frame")) == 5


def test_a_bad_row_is_named_though_the_game_would_crash_before_it(command):
    put(Path("m.fm2"), fm2(*BOOT, "S", "") + "junk\n")
    assert "m.fm2: line 9: expected a row" in command("regress", ".", "--html", "report.html").error
    assert "m.fm2: line 9" in Page().text


def test_raw_ram_and_a_broken_budget(command, toy_folder):
    Path("layout.toml").unlink()
    put(Path("-walk.fm2"), fm2(*BOOT, "R"))
    put(Path("slow.fm2"), fm2(*BOOT, "B", ""))
    command("regress", ".", "--update")
    toy.build(toy_folder, speed=2)
    Path("layout.toml").unlink()
    put(Path("suite.toml"), "format = 1\nbudgets.frame = 5000\n")
    assert command("regress", ".", "--html", "report.html").status == 1
    text = Page().text
    assert "$0304 5 $29 $2A" in text
    assert "--movie ./-walk.fm2 --expect ./-walk.trace --pause-at 5" in text
    assert "--movie slow.fm2 --overlays cycles --pause-at 5" in text
    assert "the budget, 5,000" in text


def test_a_bad_path_is_refused_before_any_replay(command):
    put(Path("m.fm2"), fm2(*BOOT))
    for options, cause in {
        ("no/report.html",): "cannot write",
        ("m.fm2",): "will not replace a .fm2",
        ("both", "--junit", "./both"): "this is the --junit file too",
    }.items():
        ran = command("regress", ".", "--html", *options)
        assert (cause in ran.error, ran.out) == (True, "")


def test_verify_has_its_checks_its_figures_and_each_last_frame(command):
    cases = json.loads(CASES.read_text())
    cases |= {"moves": cases["moves"][:1], "crowds": []}
    cases["moves"][0]["step"]["probes"] += 1
    put(Path("cases.json"), json.dumps(cases))
    assert command("verify", "--cases", "cases.json", "--html", "report.html").status == 1
    page = Page()
    page.assert_self_contained()
    assert "Failed: verify" in page.text
    assert "probes: expected 10, got 9" in page.text
    assert "masked 10 keys, 3 enemies 91 13 2,752" in page.text
    movies = sorted(SUITE.glob("*.fm2"), key=lambda path: path.stem)
    for path, picture in zip(movies, page.pictures("The last frame"), strict=True):
        console = Console(ROM)
        for _ in play(load_movie(path), console):
            pass
        assert np.array_equal(picture, console.screen)


def test_a_line_is_a_staircase_that_breaks_where_there_is_no_value():
    plot = field_plot("x", 10, {"actual": ["0", "0", "10", None, "10"]}, marked=12)
    assert plot.paths["actual"] == "M84.0 151.3H252.0V24.7H336.0M420.0 24.7H504.0"
    assert [label for _, label in plot.y_ticks] == ["0", "5", "10"]


def test_one_slow_frame_in_an_hour_still_shows():
    cycles = [0] * 216_000
    cycles[123_457] = 29_781
    plot = cycles_plot(cycles, 29_781, None)
    level = plot.paths["budget"].split()[1].removesuffix(f"H{AREA.right}")
    assert f"V{level}H" in plot.paths["work"]
    assert len(cycles_plot(range(216_000), 1, 5).paths["work"]) < 20 * MOST_BARS
