"""Saved states and battery saves."""
