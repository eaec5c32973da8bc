"""Writes a CPU log as Nintendulator does, which is the form of the well-known nestest.log."""

from collections.abc import Iterator
from functools import lru_cache

from emu import Console, Instruction, Step
from harness.movies import Movie
from harness.support.errors import CrashError

SPELLINGS = {"ISC": "ISB"}
REGISTERS = range(0x2000, 0x4020)  # Nintendulator shows FF for these instead of reading them

_decode = lru_cache(maxsize=1 << 14)(Instruction.decode)


def log_lines(console: Console, movie: Movie, first_frame: int) -> Iterator[str]:
    """If the game crashes, the lines that lead up to that come before the error."""
    frames = movie.play(console)
    for _ in zip(range(first_frame), frames, strict=False):
        pass
    with console.monitor(steps=True) as monitor:
        try:
            for _ in frames:
                yield from map(log_line, monitor.steps)
                monitor.steps.clear()
                monitor.events.clear()
        except CrashError:
            yield from map(log_line, monitor.steps)
            raise


def log_line(step: Step) -> str:
    r = step.registers
    instruction = _decode(step.code, r.pc)
    name = SPELLINGS.get(instruction.name, instruction.name)
    text = f"{name} {instruction.operand}{_annotation(instruction, step)}"
    return (
        f"{r.pc:04X}  {instruction.code.hex(' ').upper():<9}{' ' if instruction.official else '*'}"
        f"{text:<32}A:{r.a:02X} X:{r.x:02X} Y:{r.y:02X} P:{r.p:02X} SP:{r.s:02X} "
        f"PPU:{step.scanline:3},{step.dot:3} CYC:{step.cycle}\n"
    )


def _annotation(instruction: Instruction, step: Step) -> str:
    """The operand's address, where an index or a pointer leads to it, and what is there."""
    address = step.address
    if address is None:
        return ""
    if instruction.name in ("JMP", "JSR"):
        return f" = {address:04X}" if instruction.mode == "IND" else ""
    value = f" = {0xFF if address in REGISTERS else step.value:02X}"
    match instruction.mode:
        case "ZPX" | "ZPY":
            return f" @ {address:02X}{value}"
        case "ABX" | "ABY":
            return f" @ {address:04X}{value}"
        case "IZX":
            return f" @ {step.code[1] + step.registers.x & 0xFF:02X} = {address:04X}{value}"
        case "IZY":
            return f" = {address - step.registers.y & 0xFFFF:04X} @ {address:04X}{value}"
    return value
