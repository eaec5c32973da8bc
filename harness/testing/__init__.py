"""Holds the pytest plugin and its `nes` fixture. See docs/python.md.

pytest loads `plugin` for every project that has this package installed, so nothing here or there
imports the emulator until a test asks for it.
"""
