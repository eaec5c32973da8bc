"""Models the 2A03's sound unit.

`apu` ties the channels to the bus and `mixer` makes the samples.
"""
