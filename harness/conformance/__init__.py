"""Runs public hardware tests on the console. The ROMs are others' work, and never shipped."""
