"""What each op is: its fields, format, verifier, folds, effects and canonical patterns.

Each dialect has a folder. Start at tensor/, and then read linalg/. In a folder, `patterns` has what -canonicalize
applies, and `syntax` reads and prints the ops that no format can express. These are shared, and are not dialects:

    shaped/                what tensor and memref have in common
    arm.py                 the same for arm_neon and arm_sve
    linalg_ext.py          the same for tm_tensor and iree_linalg_ext
    checks.py, formats.py  pieces of verifiers and of formats
"""

import os
from importlib import import_module


def import_modules(package: str) -> None:
    """Import everything in a package whose modules register what they define, so that a new file needs no list."""
    for entry in sorted(os.listdir(import_module(package).__path__[0])):
        if (name := entry.removesuffix(".py")).isidentifier() and not name.startswith("_"):
            import_module(f"{package}.{name}")
