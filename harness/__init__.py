"""A test harness for any NES game."""
