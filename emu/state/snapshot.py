"""Takes a machine's whole state, and puts one back after checking that the machine can run it."""

from emu.assembly import ram_regions
from emu.cartridge import Cartridge
from emu.core.machine import Machine
from emu.core.mappers import MAPPERS
from emu.core.ppu.picture import PIXELS
from emu.core.timing import CLOCKS_PER_CYCLE, DOTS_PER_LINE, LINES_PER_FRAME, NEVER
from emu.errors import StateError
from emu.state.battery import Battery
from emu.state.fields import SavedFields
from emu.state.format import Block, State

# A plane of the picture that is all one value, as the tints mostly are, is stored as that byte.
PLANES = ("ppu.picture.colours", "ppu.picture.tints")
REWRITTEN = "mapper.rewritten"
FLASH = "flash"
SIGNED = "apu.mixer."
LONGEST_APU_WAIT = 1 << 16  # cycles


class Snapshots:
    def __init__(self, machine: Machine, cartridge: Cartridge) -> None:
        self.battery = Battery(machine, cartridge)
        self._machine = machine
        self._fields = SavedFields(machine, MAPPERS[cartridge.mapper])
        block = memoryview(machine.memory.data)
        self._rams = {name: block[span] for name, span in ram_regions(machine.memory).items()}
        self._sizes = {
            name: len(each) for name, each in (self._fields.blocks() | self._rams).items()
        }

    def take(self) -> State:
        """The blocks are views: pack them before the machine runs on."""
        blocks = self._fields.blocks() | self._rams
        blocks[FLASH] = self.battery.rewritten_sectors()
        for name in PLANES:
            plane = bytes(blocks[name])
            blocks[name] = plane[:1] if plane == plane[:1] * PIXELS else plane
        return State(self._fields.names, self._fields.numbers(), blocks)

    def restore(self, state: State) -> None:
        numbers = self._checked_numbers(state)
        blocks = self._checked_blocks(state.blocks)
        self.battery.restore_sectors(blocks.get(REWRITTEN, b""), blocks[FLASH])
        self._fields.set_numbers(numbers)
        self._fields.set_blocks(blocks)
        for name, ram in self._rams.items():
            ram[:] = blocks[name]
        self._machine.rebuild()

    def _checked_numbers(self, state: State) -> tuple[int, ...]:
        numbers = dict(zip(state.names, state.numbers, strict=True))
        in_order = state.names == self._fields.names
        if not in_order and (odd := numbers.keys() ^ set(self._fields.names)):
            raise StateError(f"the saved state does not fit this console: {min(odd)}")
        if min(state.numbers) < 0:
            for name, number in numbers.items():
                if number < 0 and not name.startswith(SIGNED):
                    raise _impossible(name, number)
        for name, (least, most) in _limits(numbers["bus.clock"]).items():
            if not least <= numbers[name] <= most:
                raise _impossible(name, numbers[name])
        return state.numbers if in_order else tuple(numbers[name] for name in self._fields.names)

    def _checked_blocks(self, saved: dict[str, Block]) -> dict[str, Block]:
        blocks = dict(saved)
        for name in PLANES:
            if len(blocks.get(name, b"")) == 1:
                blocks[name] = bytes(blocks[name]) * PIXELS
        sizes = self._sizes | {FLASH: self.battery.size_of_sectors(blocks.get(REWRITTEN, b""))}
        if odd := sizes.items() ^ {name: len(block) for name, block in blocks.items()}.items():
            raise StateError(f"the saved state does not fit this console: {min(odd)[0]}")
        return blocks


def _limits(clock: int) -> dict[str, tuple[int, int]]:
    """The core masks its indexes, but a chip left far behind would take forever to catch up."""
    cycle = clock // CLOCKS_PER_CYCLE
    soon, some_time = (cycle - 1, cycle + LONGEST_APU_WAIT), (cycle - 1, NEVER)
    return {
        "bus.clock": (0, NEVER // 2),
        "frame": (0, NEVER // 2),
        "cpu.pc": (0, 0xFFFF),
        "cpu.a": (0, 0xFF),
        "cpu.x": (0, 0xFF),
        "cpu.y": (0, 0xFF),
        "cpu.s": (0, 0xFF),
        "ppu.clock": (clock, clock + CLOCKS_PER_CYCLE),
        "ppu.line": (0, LINES_PER_FRAME - 1),
        "ppu.dot": (0, DOTS_PER_LINE - 1),
        "apu.sounded_to": soon,
        "apu.settle_due": some_time,
        "apu.dmc.bit_due": soon,
        "apu.dmc.playing_due": some_time,
        "apu.frame_counter.started_at": (cycle - LONGEST_APU_WAIT, cycle + 1),
        "apu.frame_counter.restart_due": some_time,
        "apu.frame_counter.clear_due": some_time,
        "apu.mixer.ticks": (0, 1 << 16),
    }


def _impossible(name: str, number: int) -> StateError:
    return StateError(f"the saved state has an impossible {name}: {number}")
