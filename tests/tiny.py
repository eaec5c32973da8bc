"""A very small 6502 assembler, so that tests can make ROMs with no cc65.

    rom("lda #1 \\n loop: jmp loop")

A line holds `label:`, an instruction, or `.byte`, `.word` or `.org`; `|` also ends a line, and
`;` starts a comment. Operands are Python expressions, with `$` for hex, and a leading `<` or `>`
for a low or high byte. The code starts at $E000. The labels `reset`, `nmi` and `irq` fill the
vectors: without them the program starts at its top, and an interrupt returns at once.
"""

import re

from emu.core.opcodes import MODES, OPERATIONS, Mode, Op

ORIGIN = 0xE000
DEFAULT_HANDLER = 0xFFF9

OPCODES = {(Op(OPERATIONS[code]), Mode(MODES[code])): code for code in reversed(range(256))}
OPCODES[Op.NOP, Mode.IMP] = 0xEA

# The pattern, and the modes that it can mean: one byte of operand, then two.
FORMS = [
    (r"#(.+)", Mode.IMM, None),
    (r"\((.+),x\)", Mode.IZX, None),
    (r"\((.+)\),y", Mode.IZY, None),
    (r"\((.+)\)", None, Mode.IND),
    (r"(.+),x", Mode.ZPX, Mode.ABX),
    (r"(.+),y", Mode.ZPY, Mode.ABY),
    (r"(.+)", Mode.ZP, Mode.ABS),
]

# Waits out the PPU's warm-up, and ends just after a vblank has begun.
WARM_UP = "_warm1: bit $2002 | bpl _warm1 | _warm2: bit $2002 | bpl _warm2\n"


class Labels(dict):
    """Until a label is known it stands for an address in ROM."""

    complete = False

    def __missing__(self, name):
        if self.complete:
            raise NameError(name)
        return ORIGIN


def assemble(source, origin=ORIGIN):
    """Returns the code and its labels."""
    labels = Labels()
    _one_pass(source, origin, labels)
    labels.complete = True
    return _one_pass(source, origin, labels), dict(labels)


def rom(source, *, mapper=0, prg=None, chr=b"", flags=0, tail=None):
    """An iNES image. The program fills the last 8 KiB of `prg`; no `chr` means CHR RAM.

    `flags` is the low half of header byte 6. `tail`, bytes 8-15, makes it NES 2.0.
    """
    code, labels = assemble(source)
    bank = bytearray(code.ljust(0x2000, b"\xff"))
    bank[DEFAULT_HANDLER - ORIGIN] = OPCODES[Op.RTI, Mode.IMP]
    vectors = [("nmi", DEFAULT_HANDLER), ("reset", ORIGIN), ("irq", DEFAULT_HANDLER)]
    bank[-6:] = b"".join(labels.get(name, other).to_bytes(2, "little") for name, other in vectors)
    prg = (prg or bytes(0x8000))[:-0x2000] + bank
    sizes = [len(prg) // 0x4000, len(chr) // 0x2000]
    board = [mapper << 4 & 0xF0 | flags, mapper & 0xF0 | (8 if tail else 0)]
    return b"NES\x1a" + bytes(sizes + board) + bytes(tail or b"").ljust(8, b"\0") + prg + chr


def delay(cycles):
    """Source that takes exactly this many cycles (2 or more). It changes only the flags and X."""
    lines = []
    while cycles >= 30:
        loops = min((cycles - 10) // 5, 255)
        # A branch costs more across a page, so the loop starts a 4-byte line.
        lines.append(f"ldx #{loops} | jmp _pc + 6 & ~3 | .org _pc + 3 & ~3 | dex | bne _pc - 1")
        cycles -= 5 * loops + 4
    if cycles % 2:
        lines.append("bit $00")
        cycles -= 3
    return "\n".join(lines + ["nop"] * (cycles // 2)) + "\n"


def _one_pass(source, origin, labels):
    code = bytearray()
    for line in re.split(r"[\n|]", re.sub(r";.*", "", source)):
        labels["_pc"] = pc = origin + len(code)
        label, _, statement = line.rpartition(":")
        if label:
            labels[label.strip()] = pc
        name, _, operand = statement.strip().partition(" ")
        operand = operand.replace(" ", "")
        if name == ".org":
            code += b"\xff" * (_value(operand, labels) - pc)
        elif name in (".byte", ".word"):
            for item in operand.split(","):
                code += _value(item, labels).to_bytes(1 if name == ".byte" else 2, "little")
        elif name:
            code += _instruction(Op[name.upper()], operand, pc, labels)
    return bytes(code)


def _value(text, labels):
    if text[0] in "<>":
        return _value(text[1:], labels) >> (8 if text[0] == ">" else 0) & 0xFF
    return eval(text.replace("$", "0x"), {"__builtins__": {}}, labels)


def _instruction(op, operand, pc, labels):
    if operand in ("", "a"):
        return bytes([OPCODES.get((op, Mode.IMP), OPCODES.get((op, Mode.ACC)))])
    if (op, Mode.REL) in OPCODES:
        offset = _value(operand, labels) - pc - 2 if labels.complete else 0
        return bytes([OPCODES[op, Mode.REL]]) + offset.to_bytes(1, signed=True)
    for pattern, short, long in FORMS:
        if match := re.fullmatch(pattern, operand):
            value = _value(match[1], labels)
            if (op, short) in OPCODES and (value < 0x100 or long is None):
                return bytes([OPCODES[op, short], value & 0xFF])
            return bytes([OPCODES[op, long]]) + value.to_bytes(2, "little")
    raise ValueError(operand)
