"""Holds what any program needs: errors, files, TOML and threads. It knows nothing of the NES."""
