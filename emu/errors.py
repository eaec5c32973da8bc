"""Defines what the console raises. Each message is one line."""


class RomError(ValueError):
    """Reports that the file is not a ROM that this console can run."""


class RomWarning(UserWarning):
    """Warns that the ROM runs, but perhaps not as its author meant."""


class StateError(ValueError):
    """Reports that the saved state cannot be loaded. The console is as it was."""


class CycleLimitError(RuntimeError):
    """Reports that the program did not get where it was expected in the cycles allowed."""


class JamError(RuntimeError):
    """Reports that the CPU ran an opcode that stops it until the next reset."""

    def __init__(self, address: int, opcode: int) -> None:
        super().__init__(address, opcode)
        self.address = address
        self.opcode = opcode

    def __str__(self) -> str:
        return f"the CPU jammed on opcode ${self.opcode:02X} at ${self.address:04X}"
