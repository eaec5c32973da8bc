"""Plays a game in a window.

Only `display` and `gamepads` import pyglet, and only `speaker` the sound library. The rest runs
with no display, which is how it is tested.
"""
