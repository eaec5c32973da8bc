"""Runs a recording a frame at a time, forwards or from any earlier frame."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain

from emu import Console, CycleLimitError, EventKind, JamError, Monitor
from harness.game.build import Build
from harness.game.symbols.banks import on_reaching
from harness.movies import Input
from harness.movies.actions import Action, Kind, by_frame
from harness.movies.movie import interned
from harness.run.checkpoints import Checkpoint, Checkpoints
from harness.run.probe import Frame, Probe
from harness.run.recording import Recording
from harness.run.sampler import Sampler
from harness.support.errors import CrashError, HarnessError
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
        self.console = console or recording.start.switch_on(build)
        self.sampler = sampler or Sampler.of(build.layout)
        self.loops = build.layout.loops if build.layout else ()
        self.loop = ""
        """The name of the one that the game reached last."""
        self.update_frames = (
            None if recording.update_frames is None else array("i", recording.update_frames)
        )
        self.samples_updates = bool(self.loops) or self.update_frames is not None
        """Whether RAM is sampled as an update ends, and not as each frame does. Where timing is
        tolerant and no loop is named, an update ends at a frame's first pad read."""
        self._actions = by_frame(recording.actions)
        self.checkpoints = Checkpoints(spacing or SPACING)
        self._is_shared = spacing is None
        self.monitor: Monitor | None = None
        self.frame = 0
        self.rows_to_wait = 0 if self.start.scenario else self.start.offset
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
        actions = tuple(chain.from_iterable(self._actions.values()))
        return Recording(self.start, tuple(self.inputs), self.file, actions, self.update_frames)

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
            if self.frame < len(self.inputs):
                self.cut(self.frame)
            self.inputs.append(interned(row))
        row = self.inputs[self.frame]
        try:
            self._run_row(row, self.checkpoints.spacing)
        except CrashError:
            self._report(row)
            raise
        return self.end_frame(self.inputs[self.frame])

    def act(self, kind: Kind, target: int, data: bytes) -> None:
        """Does something to the console from a hook, and makes it part of the recording."""
        action = Action(self.frame, self.console.cycle, kind, target, data)
        self._actions.setdefault(self.frame, []).append(action)
        self._perform(action)

    def correct_row(self, row: Input) -> None:
        """Replaces the buttons of the frame under way, from a hook, before the game reads any."""
        self.inputs[self.frame] = interned(
            self.inputs[self.frame]._replace(pad1=row.pad1, pad2=row.pad2)
        )
        self.press(Input(row.pad1, row.pad2))

    def press(self, row: Input) -> None:
        """Does to the console what a row says, as its frame begins."""
        row.apply(self.console)
        if row.power:
            self._busy = -self.monitor.waited if self.monitor else 0  # it counts from 0 again
        self._held = None if self._is_shared else row

    def end_frame(self, row: Input) -> Frame:
        """Accounts for a frame that has run. Only one who runs the console itself calls this."""
        if not self.samples_updates:
            self._take_sample()
        frame = self._report(row)
        self.frame += 1
        return frame

    def read_sample(self) -> bytes:
        """Is for a probe that needs the update's sample at once, in `on_update`."""
        self.sample = self.sampler.read(self._memory)
        return self.sample

    def has_updated(self, frame: Frame) -> bool:
        """Says whether a frame reached `sample_at`; or if there is none, read a pad."""
        if self.samples_updates:
            return frame.sample is not None
        return any(event.kind == EventKind.PAD_READ for event in frame.events)

    @property
    def update_kinds(self) -> set[EventKind]:
        """Gives the events that a probe must ask for, if it is to use `has_updated`."""
        return set() if self.samples_updates else {EventKind.PAD_READ}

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
        if frames < len(self.inputs):
            self._actions = {at: each for at, each in self._actions.items() if at < frames}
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
        self._actions = by_frame(recording.actions)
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
        try:
            if self.frame in self._actions:
                self._run_with_actions(self.console.frame + max(1 - wait, 0))
            elif wait <= 0:
                self.console.run_frames(1 - wait)
        except JamError as error:
            self.has_crashed = True
            cause = f"the game crashed: {error}"
            raise CrashError(cause, self.file or self.build.rom, self.frame) from error

    def _run_with_actions(self, end: int) -> None:
        console = self.console
        for action in self._actions[self.frame]:
            while console.cycle < action.cycle and console.frame < end:
                console.run_to_cycle(action.cycle)
            try:
                self._perform(action)
            except (ValueError, IndexError, CycleLimitError) as error:
                raise HarnessError(str(error), self.file, f"frame {self.frame}") from error
        self.rows_to_wait += max(console.frame - end, 0)  # a call can take several frames
        console.run_frames(max(end - console.frame, 0))

    def _perform(self, action: Action) -> None:
        action.perform(self.console)
        if action.kind == Kind.PRESS:
            self._held = None

    def _report(self, row: Input) -> Frame:
        sample, self.sample = self.sample, None
        if monitor := self.monitor:
            events, monitor.events = monitor.events, []
            before, self._busy = self._busy, self.console.cycle - monitor.waited
            work = max(self._busy - before, 0)
            frame = Frame(self.frame, row, sample, self._sampled_at, events, work, self.loop)
        else:
            frame = Frame(self.frame, row, sample, self._sampled_at, (), 0, self.loop)
        for probe in self._probes:
            probe.on_frame(frame)
        return frame

    def _take_sample(self, loop: str = "") -> None:
        self.loop, self.sample = loop, None
        for probe in self._probes:
            probe.on_update()
        self.sample, self._sampled_at = self.sample or self.read_sample(), self.console.cycle

    def _sample_at_first_read(self) -> None:
        if self.sample is None:
            self._take_sample()

    def _watch(self) -> None:
        self.close()
        enter, console = self._watches.enter_context, self.console
        for label in self.loops:
            enter(on_reaching(console, label, partial(self._take_sample, label.name)))
        if self.samples_updates and not self.loops:
            enter(console.on_strobe(self._sample_at_first_read))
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
