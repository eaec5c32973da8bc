"""What a replay can tell beyond the values in RAM. See docs/analysis.md.

Each analysis replays a movie under the console's monitor and reads its events. Runs are
deterministic, so an ordinary replay never pays for this: it is simply run again.
"""
