import os
import shlex
from pathlib import Path


def command_line(*words: object) -> str:
    """One of ours, as this system's shell needs it; no path in it can pass for an option."""
    texts = [
        f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
        for word in ("nes-harness", *words)
    ]
    if os.name == "nt":
        from subprocess import list2cmdline  # only now, since `--help` imports this module

        return list2cmdline(texts)
    return shlex.join(texts)
