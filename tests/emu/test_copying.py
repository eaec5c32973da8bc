"""A copy or a pickle of a console is another console, in the same state."""

import copy
import pickle

import pytest

from emu import Button, Chips, Console, JamError, PowerOn, Shortcut
from tests import tiny
from tests.emu.helpers import differences, interpreted
from tests.emu.mappers.frozen import CASES, thaw
from tests.emu.programs import raster_rom


def repickle(nes):
    return pickle.loads(pickle.dumps(nes))


each_way = pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, repickle])


class Counting(Console):
    __slots__ = ("label",)

    def __init__(self, label):
        super().__init__(raster_rom(0))
        self.label, self.log, self.ram = label, [], self.memory

    def save_state(self):
        self.log.append("saved")
        return super().save_state()

    def load_state(self, state):
        self.log.append("loaded")
        super().load_state(state)


class Hooked(Console):
    """Holds something that cannot be pickled, and makes it anew."""

    def __init__(self):
        super().__init__(tiny.rom("loop: jmp loop"))
        self.laps = 0
        self.attach()

    def attach(self):
        self.watch = self.hook(tiny.ORIGIN, lambda: setattr(self, "laps", self.laps + 1))
        self.watch.__enter__()

    def __getstate__(self):
        state = super().__getstate__()
        del state["watch"]
        return state

    def __setstate__(self, state):
        super().__setstate__(state)
        self.attach()


@each_way
def test_a_copy_taken_mid_frame_is_independent_and_runs_on_alike(duplicate):
    settings = {"power_on": PowerOn("random", 3, 1), "chips": Chips(0xEE, old_mmc3=True)}
    nes = Console(raster_rom(1), audio=True, **settings)
    nes.run_frames(6)
    nes.set_buttons(Button.A, port=1)
    nes.step(1234)
    before, other = nes.save_state(), duplicate(nes)
    assert other.save_state() == before
    other.run_frames(3)
    assert nes.save_state() == before
    nes.run_frames(3)
    assert differences(nes, other) == {}
    sound = nes.take_audio()
    assert len(sound) > 7000
    assert other.take_audio().tobytes() == sound.tobytes()
    assert (other.screen == nes.screen).all()
    for each in (nes, other):
        each.power_cycle()
    assert differences(nes, other) == {}


@each_way
def test_a_copy_keeps_the_switches(duplicate):
    nes = Console(raster_rom(0), shortcuts=Shortcut.NONE)
    nes.video, nes.audio = False, True
    other = duplicate(nes)
    assert (other.video, other.audio, other._machine.bus.lock_step) == (False, True, True)


@each_way
@pytest.mark.parametrize("name", CASES)
def test_a_copy_keeps_the_board_and_its_battery(duplicate, name):
    nes = thaw(name).nes
    other = duplicate(nes)
    assert (other.battery, other.cartridge) == (nes.battery, nes.cartridge)
    assert differences(nes, other) == {}


@each_way
@pytest.mark.parametrize("console", [Console, interpreted])
def test_a_jammed_copy_is_jammed(duplicate, console):
    nes = console(tiny.rom("nop | jam"))
    with pytest.raises(JamError):
        nes.step(2)
    with pytest.raises(JamError, match=r"at \$E001"):
        duplicate(nes).step()


@each_way
def test_a_copy_made_in_a_hook_can_run_and_is_not_watched(duplicate):
    nes, copies = Console(tiny.rom("loop: jmp loop")), []
    with nes.hook(tiny.ORIGIN, lambda: copies.append(duplicate(nes))), nes.monitor() as monitor:
        nes.step()
        with copies[0].monitor():
            copies[0].run_frames(1)
        assert (len(copies), copies[0].frame, monitor.waited) == (1, 1, 0)


@each_way
def test_a_subclass_brings_its_attributes_by_the_usual_rules(duplicate):
    nes = Counting("first")
    other = duplicate(nes)
    assert (type(other), other.label, other.log) == (Counting, "first", [])
    assert (other.log is nes.log) == (duplicate is copy.copy)
    other.ram[0x300] = 7
    assert (nes if duplicate is copy.copy else other).memory[0x300] == 7
    assert nes.memory[0x300] != other.memory[0x300]


@each_way
def test_a_subclass_can_choose_what_comes_along(duplicate):
    nes = Hooked()
    nes.step(2)
    other = duplicate(nes)
    other.step(3)
    assert (nes.laps, other.laps) == (2, 5)
