"""`play`."""

from contextlib import ExitStack, suppress
from pathlib import Path

import click

from harness.cli.shared import PATH, print_aside, printable, start_offset_option
from harness.errors import HarnessError, count


@click.command()
@click.argument("rom", type=PATH, required=False)
@click.option(
    "--movie",
    "movie_path",
    type=PATH,
    metavar="FILE",
    help="Replay this movie; the keyboard takes over when it ends.",
)
@click.option("--record", type=PATH, metavar="FILE", help="Record an .fm2 movie from power-on.")
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Quit after N frames.")
@start_offset_option
def play(
    rom: Path | None,
    movie_path: Path | None,
    record: Path | None,
    frames: int | None,
    start_offset: int | None,
) -> None:
    """Play a ROM in a window: by default, the collision lab.

    The arrow keys are the d-pad, X is A, Z is B, Enter is Start and right Shift is Select.
    Escape quits.
    """
    from emu import Console, JamError, PowerOn
    from harness.movies import FCEUX_START_OFFSET, MOVIE_SUFFIX, Recorder, load_movie
    from harness.output import check_output
    from harness.window.play import open_display, run
    from harness.window.session import Session

    if rom is None:
        from harness.lab import ROM

        rom = ROM
    movie = load_movie(movie_path) if movie_path else None
    console = Console(rom, power_on=movie.power_on(PowerOn()) if movie else PowerOn())
    if movie:
        for _ in movie.rows():  # a bad row should not wait until it has been watched up to
            pass
        for note in movie.notes(console, rom):
            print_aside("note", note)
    if start_offset is None:  # a new recording keeps FCEUX's time, so that it plays there too
        start_offset = movie.start_offset if movie else FCEUX_START_OFFSET
    if record:
        check_output(record, MOVIE_SUFFIX, inputs=[rom, movie_path])

    with ExitStack() as stack:
        display = stack.enter_context(open_display(printable(f"{rom.name} - nes-harness")))
        # Only now, so that a window that fails to open does not cost an older recording.
        recorder = None
        if record:
            recorder = stack.enter_context(Recorder(record, console, rom.stem, start_offset))
        session = Session(console, movie.rows() if movie else (), recorder, frames, start_offset)
        try:
            with suppress(KeyboardInterrupt):  # here, Ctrl-C is just another way to quit
                run(session, display)
        except JamError as error:
            kept = f"; {record} leads up to it" if record else ""
            cause = f"the game crashed: {error}{kept}"
            raise HarnessError(cause, rom, f"frame {session.frames}") from error
    if recorder:
        click.echo(printable(f"wrote {record}: {count(recorder.frames, 'frame')}"))
