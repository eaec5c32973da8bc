"""Copies the part of RAM that a layout describes. Values are decoded only when they are wanted."""

from collections.abc import Iterable

from emu.hardware import CARTRIDGE_RAM, INTERNAL_RAM
from harness.game.layouts import Layout, Memory


class Sampler:
    def __init__(self, spans: Iterable[range]) -> None:
        self.spans = list(spans)
        self._slices = [slice(span.start, span.stop) for span in self.spans]

    @staticmethod
    def of(layout: Layout | None) -> "Sampler":
        """Samples what a trace follows: the layout's bytes, or with none all of internal RAM."""
        return Sampler(layout.spans if layout else [INTERNAL_RAM])

    def read(self, memory: Memory) -> bytes:
        return b"".join([memory[each] for each in self._slices])

    def by_address(self, sample: bytes) -> bytearray:
        """Puts a sample's bytes back at their addresses, with zeros elsewhere."""
        memory = bytearray(CARTRIDGE_RAM.stop)
        for span in self.spans:
            memory[span.start : span.stop], sample = sample[: len(span)], sample[len(span) :]
        return memory
