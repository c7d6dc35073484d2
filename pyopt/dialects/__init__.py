"""What each op is: its fields, format, verifier, folds, effects and canonical patterns.

Each dialect has a folder. Start at tensor/, and then read linalg/. All the folders are laid out alike:

    __init__.py   the ops, if they fit in one file. Otherwise it says which files hold them, and imports them.
    patterns.py   what -canonicalize applies. It imports any other files whose names end in `_patterns.py`.
    syntax.py     reads and prints the ops that no format can express

Two folders are not dialects:

    common/   what several dialects build their ops from
    shaped/   helpers and patterns for code that takes a tensor or a memref alike
"""

import os
from importlib import import_module


def import_modules(package: str) -> None:
    """Import everything in a package whose modules register what they define, so that a new file needs no list."""
    for entry in sorted(os.listdir(import_module(package).__path__[0])):
        if (name := entry.removesuffix(".py")).isidentifier() and not name.startswith("_"):
            import_module(f"{package}.{name}")
