"""Opens one build of a game, and reads its RAM through symbols, a layout and expressions."""
