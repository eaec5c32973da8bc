"""Writes what people look at after a run: the HTML page, JUnit XML and clips."""
