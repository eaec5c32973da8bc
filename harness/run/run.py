"""Runs a recording a frame at a time, forwards or from any earlier frame."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from emu import Console, EventKind, JamError, Monitor
from harness.game.build import Build
from harness.game.symbols.banks import on_reaching
from harness.movies import Input
from harness.movies.movie import interned
from harness.run.checkpoints import Checkpoint, Checkpoints
from harness.run.probe import Frame, Probe
from harness.run.recording import Recording
from harness.run.sampler import Sampler
from harness.support.errors import CrashError
from harness.support.parallel import stop_if_abandoned

SPACING = 128  # frames between checkpoints; replaying so many takes a few hundredths of a second
LEAD_IN = 3  # frames replayed before one that is sought, so that it has a picture and an update
FAR = 512  # a longer skip is made with no picture and no sound


class Run:
    """Holds the only loop that plays rows of input, and the only place that samples RAM.

    `frame` is the number of frames that have run, and so the number of the next.
    """

    def __init__(
        self,
        build: Build,
        recording: Recording,
        *,
        console: Console | None = None,
        sampler: Sampler | None = None,
        spacing: int | None = SPACING,
    ) -> None:
        """Without a `console`, it switches on one that makes no picture and no sound.

        With no `spacing` it makes no checkpoints, for a console that a test drives too.
        """
        self.build, self.start, self.file = build, recording.start, recording.file
        self.inputs = list(recording.inputs)
        self.console = console or recording.start.console(build.cartridge)
        self.sampler = sampler or Sampler.of(build.layout)
        self.label = build.layout.sample_at if build.layout else None
        self.checkpoints = Checkpoints(spacing or SPACING)
        self._is_shared = spacing is None
        self.monitor: Monitor | None = None
        self.frame = 0
        self.rows_to_wait = self.start.offset
        self.sample: bytes | None = None
        """The latest in the frame under way."""
        self._sampled_at = self._busy = 0
        self.has_crashed = False
        self._held: Input | None = None
        self._memory = self.console.memory
        self._probes: list[Probe] = []
        self._watches = ExitStack()
        self._watch()

    @property
    def recording(self) -> Recording:
        return Recording(self.start, tuple(self.inputs), self.file)

    @property
    def earliest(self) -> int:
        """Gives the first frame that it can go back to: 0, or where another run was taken up."""
        return self.checkpoints.frames[0] if self.checkpoints.frames else self.frame

    # Forwards

    def frames(self, stop: int | None = None) -> Iterator[Frame]:
        """Plays on to the end of the input, or up to the frame `stop`."""
        while self.frame < (len(self.inputs) if stop is None else stop):
            yield self.advance()

    def play(self, stop: int | None = None) -> None:
        """Does the same for the probes' sake alone."""
        for _ in self.frames(stop):
            pass

    def advance(self, row: Input | None = None) -> Frame:
        """Runs one frame: of the input, or of a row that replaces the input from here on."""
        if row is not None:
            self.cut(self.frame)
            self.inputs.append(interned(row))
        row = self.inputs[self.frame]
        try:
            self._run_row(row, self.checkpoints.spacing)
        except CrashError:
            self._report(row)
            raise
        return self.end_frame(row)

    def press(self, row: Input) -> None:
        """Does to the console what a row says, as its frame begins."""
        if row.power:
            self.console.power_cycle()
            self._busy = -self.monitor.waited if self.monitor else 0  # it counts from 0 again
        elif row.reset:
            self.console.reset()
        self.console.set_buttons(row.pad1, 0)
        self.console.set_buttons(row.pad2, 1)
        self._held = None if self._is_shared else row

    def end_frame(self, row: Input) -> Frame:
        """Accounts for a frame that has run. Only one who runs the console itself calls this."""
        if self.label is None:
            self._take_sample()
        frame = self._report(row)
        self.frame += 1
        return frame

    def has_updated(self, frame: Frame) -> bool:
        """Says whether a frame reached `sample_at`; or if there is none, read a pad."""
        if self.label:
            return frame.sample is not None
        return any(event.kind == EventKind.PAD_READ for event in frame.events)

    @property
    def update_kinds(self) -> set[EventKind]:
        """Gives the events that a probe must ask for, if it is to use `has_updated`."""
        return set() if self.label else {EventKind.PAD_READ}

    # Watching

    @contextmanager
    def attach(self, *probes: Probe) -> Iterator[None]:
        """Has probes watch, within the `with`. They share one monitor, which is opened anew."""
        self._probes += probes
        try:
            self._watch()
            yield
        finally:
            self._probes = [probe for probe in self._probes if probe not in probes]
            self._watch()

    def close(self) -> None:
        """Takes its hooks off the console."""
        self._watches.close()
        self.monitor = None

    # Going to another frame

    def seek(self, frame: int, lead_in: int = LEAD_IN) -> None:
        """Goes to where so many frames have run. The probes see the last `lead_in` of them."""
        self._checkpoint()
        first = self.earliest
        if not first <= frame <= len(self.inputs):
            raise IndexError(f"frame {frame} is not from {first} to {len(self.inputs)}")
        # The picture is drawn last before the rows for which the console stands still.
        watched = max(frame - lead_in - (lead_in and max(self.start.offset, 0)), first)
        nearest = self.checkpoints.frame_before(watched)
        if self.has_crashed or not nearest <= self.frame <= watched:
            self._restore(self.checkpoints[nearest])
        self.skip(watched)
        self.play(frame)

    def skip(self, stop: int) -> None:
        """Plays on, unwatched, up to the frame `stop`. The picture may then be an old one."""
        console = self.console
        video, audio, spacing = console.video, console.audio, self.checkpoints.spacing
        self.close()
        if stop - self.frame > FAR:
            console.video = console.audio = False
            spacing = max(spacing, SPACING)
        try:
            while self.frame < stop:
                self._run_row(self.inputs[self.frame], spacing)
                self.frame += 1
        finally:
            console.video, console.audio = video, audio
            self._watch()

    def cut(self, frames: int) -> None:
        """Keeps only so many rows of the input."""
        del self.inputs[frames:]
        self.checkpoints.drop_after(frames)

    def fork(self, *, video: bool = False) -> "Run":
        """Gives an independent run at the same place, with the same past and no probes."""
        self._checkpoint()
        console = self.start.console(self.build.cartridge, video)
        other = Run(self.build, self.recording, console=console, sampler=self.sampler)
        other.checkpoints = self.checkpoints.copy()
        other._restore(self.now())
        other.has_crashed = self.has_crashed
        return other

    def now(self) -> Checkpoint:
        return Checkpoint(self.frame, self.console.save_state(), self.rows_to_wait)

    def resume(self, recording: Recording, checkpoint: Checkpoint) -> None:
        """Takes up another run where it stood. A state that the console refuses changes nothing."""
        self._restore(checkpoint)
        self.start, self.inputs = recording.start, list(recording.inputs)
        self.checkpoints.drop_after(-1)
        self._watch()

    # Internals

    def _run_row(self, row: Input, spacing: int) -> None:
        if self.frame % spacing == 0 or not self.checkpoints.frames:
            stop_if_abandoned()
            if not self._is_shared:
                self.checkpoints.add(self.frame, self.console, self.rows_to_wait)
        if row is not self._held or row.reset or row.power:
            self.press(row)
        wait = self.start.offset if row.reset or row.power else self.rows_to_wait
        self.rows_to_wait = max(wait - 1, 0)
        if wait <= 0:
            try:
                self.console.run_frames(1 - wait)
            except JamError as error:
                self.has_crashed = True
                cause = f"the game crashed: {error}"
                raise CrashError(cause, self.file or self.build.rom, self.frame) from error

    def _report(self, row: Input) -> Frame:
        sample, self.sample = self.sample, None
        if monitor := self.monitor:
            events, monitor.events = monitor.events, []
            before, self._busy = self._busy, self.console.cycle - monitor.waited
            work = max(self._busy - before, 0)
            frame = Frame(self.frame, row, sample, self._sampled_at, events, work)
        else:
            frame = Frame(self.frame, row, sample, self._sampled_at)
        for probe in self._probes:
            probe.on_frame(frame)
        return frame

    def _take_sample(self) -> None:
        for probe in self._probes:
            probe.on_update()
        self.sample, self._sampled_at = self.sampler.read(self._memory), self.console.cycle

    def _watch(self) -> None:
        self.close()
        enter, console = self._watches.enter_context, self.console
        if self.label:
            enter(on_reaching(console, self.label, self._take_sample))
        if probes := [probe for probe in self._probes if probe.kinds is not None]:
            self.monitor = enter(
                console.monitor(
                    kinds=[kind for probe in probes for kind in probe.kinds or ()],
                    routines=[offset for probe in probes for offset in probe.routines],
                    writes=[address for probe in probes for address in probe.writes],
                    steps=any(probe.steps for probe in probes),
                )
            )
            self._busy = console.cycle
        for probe in self._probes:
            enter(probe.watching(self))

    def _checkpoint(self) -> None:
        """Makes the first. It waits until now, since a caller may have loaded a battery save."""
        if not self.checkpoints.frames:
            self.checkpoints.add(self.frame, self.console, self.rows_to_wait)

    def _restore(self, checkpoint: Checkpoint) -> None:
        self.console.load_state(checkpoint.state)
        self.frame, self.rows_to_wait = checkpoint.frame, checkpoint.rows_to_wait
        self.sample = self._held = None
        self.has_crashed = False
