"""Plays a game in a window. Nothing outside this package imports pyglet."""
