"""Source for ROMs that report as the public test ROMs do."""

from tests.tiny import WARM_UP, rom


def store(address, data):
    return "".join(f"lda #{byte} | sta {address + at}\n" for at, byte in enumerate(data))


def status(value):
    return store(0x6000, [value])


def say(text):
    return store(0x6004, text.encode() + b"\0")


def wait(frames):
    return f"ldx #{frames} | bit $2002 | bpl _pc - 3 | dex | bne _pc - 6\n"


def show(text):
    writes = "".join(f"lda #{byte} | sta $2007\n" for byte in text.encode())
    return f"lda #$20 | sta $2006 | sta $2006\n{writes}"


def program(*parts):
    return rom("".join(parts) + "jmp _pc")


def on_screen(*parts):
    return program(WARM_UP, *parts)


SIGN = store(0x6001, b"\xde\xb0\x61")
START = status(0x80) + SIGN
PASSING = program(START, wait(2), say("Passed"), status(0))
FAILING = program(START, wait(2), say("\x1b[0;31mflag set\n\ntoo soon\x1b[0m"), status(3))
