"""The real window, on an X server of our own, driven by real key events.

Nothing here waits for a fixed time. The recording grows by a row for each frame, so it tells us
what the game has seen so far, however slow the machine is.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from emu import Button
from harness import Game
from harness.lab import ROM
from harness.movies import Input, load_movie
from tests.harness.kit import fm2, put
from tests.harness.toy import BOOT

PATIENCE_SECONDS = 120
SCALE = 3
WIDTH, HEIGHT = 256 * SCALE, 240 * SCALE
PLAY = [sys.executable, "-m", "harness", "play"]
RECORDING = Path("recording.fm2")

pytestmark = pytest.mark.usefixtures("toy_folder")


class Desktop:
    """An X screen just the size of the window."""

    def __init__(self, number, folder):
        self.environment = {**os.environ, "DISPLAY": f":{number}"}
        self._framebuffer = folder / "Xvfb_screen0"

    def xdotool(self, *arguments):
        command = ["xdotool", *arguments]
        subprocess.run(command, env=self.environment, check=True, timeout=PATIENCE_SECONDS)

    def picture(self):
        pixels = self._framebuffer.read_bytes()[-WIDTH * HEIGHT * 4 :]  # after an XWD header
        return np.frombuffer(pixels, np.uint8).reshape(HEIGHT, WIDTH, 4)[:, :, 2::-1]

    @contextmanager
    def play(self, *arguments):
        with subprocess.Popen(
            [*PLAY, *arguments, "--record", RECORDING],
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A background job inherits "ignore Ctrl-C" from its shell.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def focus(self, process):
        wait_for_rows(process, "|0|........|", 10)
        self.xdotool("search", "--sync", "--name", "nes-harness", "windowfocus", "--sync")


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Xvfb and xdotool")
    folder = tmp_path_factory.mktemp("xvfb")
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Desktop(int(server.stdout.readline()), folder)
        finally:
            server.terminate()


def wait_for_rows(process, start, count):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not RECORDING.exists() or RECORDING.read_text().count(f"\n{start}") < count:
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline, f"the recording never had {count} rows of {start}"
        time.sleep(0.01)


def recorded():
    return list(load_movie(RECORDING).rows())


def test_keys_move_the_labs_player_and_the_recording_replays(desktop):
    with desktop.play() as process:
        desktop.focus(process)
        desktop.xdotool("keydown", "Right")
        pictures = []
        for frames_held in range(15, 40, 5):  # several, as one may catch the screen half drawn
            wait_for_rows(process, "|0|R.......|", frames_held)
            pictures.append(desktop.picture())
        desktop.xdotool("keyup", "Right", "key", "Escape")
        assert process.wait(PATIENCE_SECONDS) == 0

    game = Game.open(ROM)
    rows = recorded()
    first_press = rows.index(Input(Button.RIGHT))
    player_x, seen_at = [], []
    for _ in load_movie(RECORDING).play(game.console):
        player_x.append(game.read("actor_x")[0])
        enlarged = game.console.screen.repeat(SCALE, axis=0).repeat(SCALE, axis=1)
        if any(np.array_equal(enlarged, picture) for picture in pictures):
            seen_at.append(player_x[-1])
    assert seen_at, "the window showed no frame of the replay, pixel for pixel"
    assert max(seen_at) > player_x[first_press - 1]


def test_every_key_and_ctrl_c(desktop):
    keys = {"Right": "R", "Left": "L", "Down": "D", "Up": "U", "Return": "T", "Shift_R": "S"}
    with desktop.play() as process:
        desktop.focus(process)
        for key, letter in {**keys, "z": "B", "x": "A"}.items():
            desktop.xdotool("key", "--delay", "0", key)  # a tap far shorter than a frame
            wait_for_rows(process, fm2(letter).splitlines()[-1], 1)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE_SECONDS)[1] == ""
        assert process.returncode == 0
    assert {row.pad1 for row in recorded()} == {0, *Button}


def test_a_movie_is_replayed_and_extended(desktop):
    rows = [*BOOT, "R", "|1|........|.......A||"]
    movie = put(Path("movie.fm2"), fm2(*rows, header="RAMInitOption 1\n"))
    with desktop.play("game.nes", "--movie", movie, "--frames", "10") as process:
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    assert (process.returncode, out, err) == (0, "wrote recording.fm2: 10 frames\n", "")
    assert recorded() == [*load_movie(movie).rows(), *[Input()] * 3]
    assert load_movie(RECORDING).ram == "ones"


def test_a_crash_keeps_the_recording_that_causes_it(desktop, command):
    with desktop.play("game.nes", "--movie", put(Path("m.fm2"), fm2(*BOOT, "S"))) as process:
        _, err = process.communicate(timeout=PATIENCE_SECONDS)
    assert process.returncode == 2
    assert err.startswith("nes-harness: error: game.nes: frame 5: the game crashed")
    assert "frame 5: the game crashed" in command("trace", "game.nes", RECORDING, "-o", "t").error


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    put(RECORDING, "an older recording")
    ran = subprocess.run([*PLAY, "--record", RECORDING], capture_output=True, text=True)
    assert ran.returncode == 2
    (line,) = ran.stderr.splitlines()
    assert line.endswith("trace, trace-diff and regress need no display")
    assert RECORDING.read_text() == "an older recording"


def test_a_movie_is_not_recorded_over_itself(command):
    put(RECORDING, fm2(*BOOT))
    assert "also an input" in command("play", "--movie", RECORDING, "--record", RECORDING).error
    assert RECORDING.read_text() == fm2(*BOOT)
