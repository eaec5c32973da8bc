"""Finds out what a run can tell beyond the values in RAM. See docs/analysis.md.

Each analysis is a probe on a run, and asks the console's monitor for just the events that it reads.
"""
