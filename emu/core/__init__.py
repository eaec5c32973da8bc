"""Models the chips, in plain Python that runs as it stands and that `emu.compiler` turns into C.

Start with `machine`, then `cpu` and `bus`. docs/architecture.md has the map, and the subset
of Python that this package keeps to.
"""
