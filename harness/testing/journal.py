"""Remembers each frame that a test plays, so that the test can become a trace and a movie."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from emu import Button, Console, JamError
from emu.hardware import INTERNAL_RAM
from harness.game.build import Build
from harness.movies import Input
from harness.run import Frame, Probe, Recording, Run, Start
from harness.support.errors import CrashError


class FrameRecord(NamedTuple):
    """Holds one frame, and through `before` all the earlier ones. Saved states share these."""

    frame: Frame
    opening: Input
    """Its row without the changes that were made once it was under way."""
    before: "FrameRecord | None"


@dataclass
class _History:
    start: Start
    last: FrameRecord | None = None
    frames_ended: int = 0
    """As the console counts them, which leaves out the rows for which it stood still."""
    # Of the frame under way.
    row: Input = Input()  # noqa: RUF009
    opening: Input = Input()  # noqa: RUF009
    began_at: int = 0


class JournalledConsole(Console):
    """Is driven by the test, and tells a `Run` of each frame that ends."""

    def __init__(self, build: Build, start: Start) -> None:
        super().__init__(build.cartridge, power_on=start.power_on, chips=start.chips)
        self._build = build
        self._history = _History(start, began_at=self.cycle)
        self._saved: dict[int, tuple[_History, bytes | None]] = {}
        self._follow(Run(build, Recording(start), console=self))

    def set_buttons(self, buttons: Button | int, port: int = 0) -> None:
        super().set_buttons(buttons, port)
        row = self._current().row
        row = row._replace(pad2=int(buttons)) if port else row._replace(pad1=int(buttons))
        self._note(row, opens_frame=self.cycle == self._history.began_at)

    def reset(self) -> None:
        row = self._current().row
        super().reset()
        self._note(row._replace(reset=True), opens_frame=True)

    def power_cycle(self) -> None:
        row = self._current().row
        super().power_cycle()
        self._note(row._replace(power=True), opens_frame=True)

    def run_frames(self, count: int = 1) -> None:
        super().run_frames(min(count, 0))  # which refuses what is no count
        for _ in range(count):
            self._current()
            super().run_frames(1)
            self._current(ram_is_current=True)
        self._history.began_at = self.cycle

    def save_state(self) -> bytes:
        state = super().save_state()
        self._saved[hash(state)] = replace(self._current()), self._run.sample
        return state

    def load_state(self, state: bytes) -> None:
        super().load_state(state)
        unknown = (
            _History(Start(self.power_on, self._history.start.chips), began_at=self.cycle),
            None,
        )
        history, self._run.sample = self._saved.get(hash(bytes(state)), unknown)
        self._history = replace(history)

    def __getstate__(self) -> dict[str, Any]:
        records = [record[:2] for record in self._records()]  # a chain is too deep to pickle
        state = {
            key: value
            for key, value in super().__getstate__().items()
            if key not in ("_run", "_following")
        }
        history = replace(self._history, last=None)
        return state | {"_history": history, "_saved": {}, "_past": (records, self._run.sample)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        records, sample = state.pop("_past")
        super().__setstate__(state)
        for frame, opening in records:
            self._history.last = FrameRecord(frame, opening, self._history.last)
        self._follow(Run(self._build, Recording(self._history.start), console=self))
        self._run.sample = sample

    def _play_from_power_on(self, recording: Recording) -> None:
        """Plays as `regress` does: with the movie's own start, and a frame for each of its rows."""
        self._following.close()
        super().load_state(recording.start.console(self.cartridge).save_state())
        history = self._history = _History(recording.start)
        # The run must drive the console itself, and not the methods above.
        run = Run(self._build, recording, console=cast(Console, super()), spacing=None)
        try:
            for frame in run.frames():
                history.last = FrameRecord(frame, frame.input, history.last)
        finally:
            history.frames_ended, history.began_at = self.frame, self.cycle
            history.row = history.opening = Input(
                *run.inputs[min(run.frame, len(run.inputs) - 1)][:2]
            )
            run.close()
            self._follow(Run(self._build, Recording(recording.start), console=self))

    def _is_untouched(self) -> bool:
        fresh = self._history.start.console(self.cartridge)
        return self._current().last is None and super().save_state() == fresh.save_state()

    def _follow(self, run: Run) -> None:
        self._run, self._following = run, ExitStack()
        self._following.callback(run.close)
        if run.label:
            self._following.enter_context(run.attach(_BeforeSample(self._current)))

    def _note(self, row: Input, opens_frame: bool) -> None:
        self._history.row = row
        if opens_frame:
            self._history.opening, self._history.began_at = row, self.cycle

    def _current(self, ram_is_current: bool = False) -> _History:
        """Records any frames that have ended, as they can inside any call that runs the console."""
        history = self._history
        while history.frames_ended < self.frame:
            frame = self._run.end_frame(history.row)
            sample = frame.sample if ram_is_current or self._run.label else None
            number = history.last.frame.number + 1 if history.last else 0
            history.last = FrameRecord(
                Frame(number, history.row, sample), history.opening, history.last
            )
            history.row = history.opening = Input(history.row.pad1, history.row.pad2)
            history.frames_ended += 1
        return history

    def _records(self) -> list[FrameRecord]:
        return list(_backwards(self._current().last))[::-1]

    def _recording(self) -> tuple[Recording, bool]:
        """Gives the input so far, with the frame under way; and whether it leads to this state.

        Buttons that change in mid-frame may come before the game reads the pad, or after. A row
        cannot say which, so both are tried. Nothing will do if the test wrote to RAM, say.
        """
        records, now = self._records(), self._history
        readings = [
            Recording(now.start, (*(record.frame.input for record in records), now.row)),
            Recording(now.start, (*(record.opening for record in records), now.opening)),
        ]
        exact = next(filter(self._leads_here, readings), None)
        return exact or readings[0], exact is not None

    def _leads_here(self, recording: Recording) -> bool:
        run = Run(self._build, recording)
        replayed, ram = run.console, slice(INTERNAL_RAM.stop)
        with suppress(JamError, CrashError):
            run.skip(len(recording.inputs) - 1)
            run.press(recording.inputs[-1])
            while replayed.cycle < self.cycle and replayed.frame <= self.frame:
                replayed.step()
        return replayed.memory[ram] == self.memory[ram] and replayed.registers == self.registers


class _BeforeSample(Probe):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback

    def on_update(self) -> None:
        self._callback()


def _backwards(record: FrameRecord | None) -> Iterator[FrameRecord]:
    while record:
        yield record
        record = record.before
