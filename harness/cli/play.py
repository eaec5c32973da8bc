"""`play`."""

from contextlib import ExitStack
from pathlib import Path

import click

from harness.cli.regress import print_result
from harness.cli.shared import PATH, print_aside
from harness.cli.viewing import make_view, movie_notes, view_options
from harness.support.errors import HarnessError
from harness.support.outcome import Outcome
from harness.support.wording import count, printable


@click.command()
@click.argument("target", metavar="[ROM|DIR]", type=PATH, required=False)
@click.option(
    "--movie",
    "movie_path",
    type=PATH,
    metavar="FILE",
    help="Replay this movie; the players take over when it ends.",
)
@click.option(
    "--record",
    type=PATH,
    metavar="FILE",
    help="Record an .fm2 movie from power-on; in a suite, with its golden.",
)
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Quit after N frames.")
@click.option("--pause-at", type=click.IntRange(min=0), metavar="N", help="Open paused at frame N.")
@view_options
@click.option("--keys", type=PATH, metavar="FILE", help="Key bindings, in place of your keys.toml.")
@click.option(
    "--saves",
    "saves_folder",
    type=PATH,
    metavar="DIR",
    help="Keep battery saves and state slots here, not beside the ROM.",
)
@click.option("--full-screen", is_flag=True, help="Open in full screen.")
@click.option("--mute", is_flag=True, help="Open no sound device.")
def play(
    target: Path | None,
    movie_path: Path | None,
    record: Path | None,
    frames: int | None,
    pause_at: int | None,
    overlays: str | None,
    expect: Path | None,
    layout: Path | None,
    symbols: Path | None,
    start_offset: int | None,
    keys: Path | None,
    saves_folder: Path | None,
    full_screen: bool,
    mute: bool,
) -> None:
    """Play a ROM, or a suite's ROM, in a window: by default, the collision lab.

    The arrow keys are the d-pad, X is A, Z is B, Enter is Start and right Shift is Select.
    F1 shows the other keys, and Escape quits.
    """
    from emu import Console, JamError
    from harness.lab import ROM, SUITE
    from harness.movies import FCEUX_START_OFFSET, MOVIE_SUFFIX, Recorder
    from harness.suites.recording import keep_older, plan_recording, write_golden
    from harness.suites.suite import settings_of
    from harness.support.folders import config_folder, data_folder
    from harness.support.output import check_output
    from harness.window.bindings import KEYS_NAME
    from harness.window.controller import PlaybackController
    from harness.window.loop import Window
    from harness.window.saves import Battery, Saves
    from harness.window.session import Session
    from harness.window.speaker import open_speaker

    names_a_suite = target is not None and target.is_dir()
    own_suite, into = settings_of(target or SUITE), None
    if record:
        record, into = plan_recording(record, own_suite, names_a_suite)
    suite = (into or own_suite).using(layout, symbols)
    rom = suite.rom
    movie = suite.movie(movie_path).starting_at(start_offset) if movie_path else None
    power_on = movie.power_on(suite.power_on) if movie else suite.power_on
    console = Console(rom, audio=not mute, power_on=power_on)
    view = make_view(suite, suite.build(), console, overlays, expect)
    if movie:
        movie.frames_from(pause_at or 0)  # a bad row or frame should not wait to be reached
        for note in movie_notes(movie, console, target or ROM):
            print_aside("note", note)
        start_offset = movie.start_offset
    elif start_offset is None:  # a new recording keeps FCEUX's time, so that it plays there too
        start_offset = FCEUX_START_OFFSET
    if record:
        check_output(record, MOVIE_SUFFIX, inputs=[rom, movie_path, expect, keys])
    if keys is None and (config_folder() / KEYS_NAME).exists():
        keys = config_folder() / KEYS_NAME
    # The lab's ROM is inside this package, which is no place for a user's files.
    saves = Saves(rom, saves_folder or (data_folder() if rom.samefile(ROM) else None))

    with ExitStack() as stack:
        battery = None
        if console.battery and not (movie or record):  # a movie begins with a blank one
            battery = stack.enter_context(Battery(console, saves))
        session = Session(
            console,
            view,
            movie.rows() if movie else (),
            start_offset=start_offset,
            frame_limit=frames,
            from_battery=bool(battery and battery.loaded),
        )
        window = Window(stack, printable(f"{rom.name} - nes-harness"), view, keys)
        # Only now, so that a window that fails to open does not cost an older recording.
        older = keep_older(record) if record else None
        if record:
            session.recorder = stack.enter_context(
                Recorder(record, console, rom.stem, start_offset)
            )
        sound = None if mute else stack.enter_context(open_speaker())
        deck = PlaybackController(session, window.controls, saves, sound, pause_at)
        deck.full_screen = full_screen
        try:
            window.run(deck, battery)
        except JamError as error:
            kept = f"; {record} leads up to it" if record else ""
            cause = f"the game crashed: {error}{kept}"
            raise HarnessError(cause, rom, f"frame {session.frames}") from error
    if record:
        try:
            # Before any printing, which fails if it was the terminal that closed.
            result = write_golden(into, record) if into else None
        finally:
            kept = f"; the one before is now {older.name}" if older else ""
            click.echo(printable(f"wrote {record}: {count(session.frames, 'frame')}{kept}"))
        if result:
            print_result(result)
            if result.outcome is Outcome.ERROR:
                print_aside("error" if names_a_suite else "warning", result.message)
            click.get_current_context().exit(result.outcome.status if names_a_suite else 0)
