"""Builds `emu.core` into the extension `emu._compiled`. Run it with `python -m emu.compiler`."""
