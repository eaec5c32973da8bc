"""Notes the steps that lead to each update, and can make a game take them as they were recorded.

Input then waits for the game. What comes of that is an ordinary recording for this build, with the
pins as actions in it, so that everything else can seek in it as in any other.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import NamedTuple

from emu.hot_path import HotPath
from harness.game.symbols.banks import on_reaching
from harness.movies import Input
from harness.movies.actions import Kind
from harness.movies.movie import interned
from harness.run.pins import Pin
from harness.run.probe import Frame, Probe
from harness.run.recording import Recording
from harness.run.run import Run
from harness.run.steps import LONGEST_LAG, Step, StepKind, fitted, may_need_fitting
from harness.support.errors import CrashError, HarnessError

START, READ, UPDATE, END = StepKind

PATIENCE = 1200  # frames by which an update may be late
SLACK = 60  # frames by which the movie's end may have come nearer, before that is a difference
MOST_UPDATES_IN_A_FRAME = 16

Taken = tuple[StepKind, int, Input, list[list[int]]]
"""A `Step`, while its pins are still being used."""


class Update(NamedTuple):
    frame: int
    loop: str
    sample: bytes
    steps: list[Taken]
    """Since the update before, its own last. That one's pins grow until the next step."""
    late: int
    """The frames that it took beyond those that the script gave it."""


class Pacer(Probe):
    def __init__(self, run: Run, pins: Sequence[Pin], script: Iterable[list[Step]] | None) -> None:
        """`script` gives the steps up to each update, and then those up to the end. Without one,
        the run's own input is played by frames."""
        self._run, self.pins, self._hot = run, pins, HotPath(run.console)
        self._script = None if script is None else iter(script)
        self.has_script, self.is_stalled = script is not None, False
        self._finished: deque[Update] = deque()
        self._is_over = self._has_read = self._has_read_in_frame = False
        self._gap = self._elapsed = 0  # frames since the last step, and since the last update
        self._due = 0  # the frames that the script gives this update
        self._held = Input()
        self._taken: list[Taken] = []
        self._plan: list[Step] = []
        self._place = 0  # in the plan
        self._is_fitted = False
        # Of the step under way, by pin: the values that it was recorded with, how many of those
        # are used, and those that it has had. And the frame in which each use first ran out.
        self._planned: tuple[Sequence[int], ...] = ((),) * len(pins)
        self._used = [0] * len(pins)
        self._values: list[list[int]] = []
        self._ran_out: dict[object, int] = {}

    def updates(self) -> Iterator[Update]:
        """Plays the run from its start. Each update comes just after the frame that it ends in."""
        run = self._run
        if self._script:
            self._begin(next(self._script))
        self._take(START, Input(), self._plan[0] if self._plan else None)
        with run.attach(self):
            while self._play_frame():
                while self._finished:
                    yield self._finished.popleft()

    @property
    def ending(self) -> list[Taken]:
        """Gives the steps after the last update."""
        steps = self._taken[self._taken[0][0] == UPDATE :]
        return [*steps, (END, max(self._gap - 1, 0), Input(), [])]

    @contextmanager
    def watching(self, run: Run) -> Iterator[None]:
        with ExitStack() as hooks:
            self._hot.switch_hooks(True)
            hooks.enter_context(run.console.on_strobe(self._on_strobe))
            for index, pin in enumerate(self.pins):
                for use in pin.uses:
                    callback = partial(self._use, index, use.offset)
                    hooks.enter_context(on_reaching(run.console, use, callback, self._hot))
            yield

    def on_update(self) -> None:
        run, plan = self._run, self._plan
        if self._is_over:
            return
        if plan and plan[-1].kind == END:
            self._is_over = True
            if self._due - self._elapsed <= SLACK:
                return
        if len(self._finished) == MOST_UPDATES_IN_A_FRAME:
            cause = f"{run.loop} is reached many times in one frame; sample_at needs one per update"
            raise HarnessError(cause, run.build.layout.file if run.build.layout else None)
        self._take(UPDATE, self._held, plan[-1] if plan and not self._is_over else None)
        steps = self._taken
        if steps[0][0] is UPDATE:
            del steps[0]
        late = self._elapsed - self._due if self._script else 0
        self._finished.append(Update(run.frame, run.loop, run.read_sample(), steps, late))
        if run.update_frames is not None:
            run.update_frames.append(run.frame)
        self._taken, self._elapsed, self._has_read = steps[-1:], 0, False
        if self._script and not self._is_over:
            self._begin([plan[-1], *next(self._script, ())])

    def _begin(self, plan: list[Step]) -> None:
        self._plan, self._place, self._is_over = plan, 0, len(plan) == 1
        # Most updates are a read and no more, which leaves nothing to fit.
        self._due = (
            plan[1].gap + plan[2].gap if len(plan) == 3 else sum(step.gap for step in plan[1:])
        )
        self._is_fitted = len(plan) <= 3 and self._due <= LONGEST_LAG

    def on_frame(self, frame: Frame) -> None:
        self._gap, self._elapsed = self._gap + 1, self._elapsed + 1
        self._has_read = self._has_read_in_frame = False
        self._hot.switch_hooks(True)

    def _play_frame(self) -> bool:
        run = self._run
        if self._script is None:
            if run.frame == len(run.inputs):
                return False
            row = run.inputs[run.frame]
            if row.reset or row.power:
                self._take(START, Input(0, 0, row.reset, row.power), None)
            self._held = interned(Input(row.pad1, row.pad2)) if row.reset or row.power else row
            run.advance()
            return True
        if self._is_over or (self._plan[-1].kind == END and self._elapsed > self._due):
            return False
        if self._elapsed > PATIENCE + self._due:
            self.is_stalled = True
            return False
        if not self._is_fitted:
            self._is_fitted = True
            if self._plan[-1].kind == UPDATE and may_need_fitting(self._plan):
                self._fit()
        run.advance(self._next_row())
        return True

    def _next_row(self) -> Input:
        coming = self._plan[self._place + 1]
        if coming.kind == START and self._gap >= coming.gap:
            self._place += 1
            self._take(START, coming.input, coming)
            return coming.input._replace(pad1=self._held.pad1, pad2=self._held.pad2)
        if coming.kind == READ or (coming.kind == UPDATE and self._place == 0):
            self._held = coming.input
        return self._held

    def _on_strobe(self) -> None:
        if self._has_read:  # games read two or three times, since the DMC can spoil a read
            return
        step = None
        if self._plan and not self._is_over and self._plan[self._place + 1].kind == READ:
            self._place += 1
            step = self._plan[self._place]
            if step.input != self._held:
                self._press(step.input)
        self._has_read = self._has_read_in_frame = True
        self._take(READ, self._held, step)

    def _press(self, row: Input) -> None:
        self._held = row
        if self._has_read_in_frame:
            for port in (0, 1):
                self._run.act(Kind.PRESS, port, bytes([row[port]]))
        else:
            self._run.correct_row(row)

    def _take(self, kind: StepKind, row: Input, planned: Step | None) -> None:
        """Begins a step. One that was not planned leaves the planned values to the pins' uses."""
        self._values = []
        self._taken.append((kind, self._gap, row, self._values))
        self._gap = 0
        if planned:
            self._planned, self._ran_out = planned.pins, {}
        is_settled = planned is not None
        for index, pin in enumerate(self.pins):
            value = pin.value(self._hot)
            if planned:
                self._used[index], wanted = 1, planned.pins[index]
                if wanted and wanted[0] != value and kind != START:
                    value = self._write(pin, wanted[0], value)
                is_settled &= wanted == (value,)
            self._values.append([value])
        # Until the next NMI, a pin that holds its one planned value needs no watching.
        self._hot.switch_hooks(not is_settled)

    def _use(self, index: int, offset: int | None) -> None:
        pin, planned, used = self.pins[index], self._planned[index], self._used[index]
        value = pin.value(self._hot)
        self._used[index] += 1
        if used < len(planned):
            value = self._write(pin, planned[used], value)
        elif planned and planned[-1] != value:
            # The last value repeats, but not for ever: a loop may be waiting for the next.
            frame = self._run.frame
            if frame <= self._ran_out.setdefault(offset, frame) + 1:
                value = self._write(pin, planned[-1], value)
        self._values[index].append(value)

    def _write(self, pin: Pin, wanted: int, value: int) -> int:
        """Gives what the pin then holds."""
        if wanted == value or pin.is_waited_on(self._run.console):
            return value
        self._run.act(Kind.WRITE, pin.addresses.start, pin.encode(wanted))
        return pin.value(self._hot)

    def _fit(self) -> None:
        """Looks ahead on another console, to see which steps this update now takes."""
        scout = Pacer(self._scout_run, self.pins, [])
        scout._run.resume(Recording(self._run.start), self._run.now()._replace(frame=0))
        scout._plan, scout._place, scout._is_fitted = self._plan, self._place, True
        scout._due = self._due
        scout._gap, scout._elapsed, scout._held = self._gap, self._elapsed, self._held
        scout._planned, scout._used = self._planned, self._used.copy()
        scout._taken = [(*step[:3], list(map(list, step[3]))) for step in self._taken]
        scout._values, opening = scout._taken[-1][3], scout._taken[0]
        with scout._run.attach(scout), suppress(CrashError):
            while scout._play_frame():
                pass
        if scout._finished:
            steps = scout._finished[0].steps
            seen = steps if steps[0] is opening else [opening, *steps]
            plan = fitted(self._plan, [Step(*step[:3], tuple(step[3])) for step in seen])
            if self._place < len(plan) - 1:
                self._plan, self._planned = plan, plan[self._place].pins

    @cached_property
    def _scout_run(self) -> Run:
        run = self._run
        console = run.start.console(run.build.cartridge)
        return Run(run.build, Recording(update_frames=()), console=console, spacing=None)
