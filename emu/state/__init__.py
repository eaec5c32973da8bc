"""Reads and writes saved states and battery saves."""
