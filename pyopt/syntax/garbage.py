"""Frees dropped modules before large texts pile up.

IR is full of cycles, so only Python's collector frees it. That counts objects rather than bytes, and a module of a few
ops may hold a gigabyte of weights.
"""

import gc

COLLECT_AFTER = 1 << 24  # characters
_read_since_collection = 0


def note_reading(characters: int) -> None:
    """Call it just before a text is read."""
    global _read_since_collection
    if _read_since_collection >= COLLECT_AFTER:
        _read_since_collection = 0
        gc.collect()
    _read_since_collection += characters
