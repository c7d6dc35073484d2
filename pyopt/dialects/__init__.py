"""What each op is: its fields, verifier, folds, effects and canonical patterns."""

import os
from importlib import import_module


def import_modules(package: str) -> None:
    """Import everything in a package whose modules register what they define, so that a new file needs no list."""
    for entry in sorted(os.listdir(import_module(package).__path__[0])):
        if (name := entry.removesuffix(".py")).isidentifier() and not name.startswith("_"):
            import_module(f"{package}.{name}")
