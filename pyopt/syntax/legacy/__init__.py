"""Reads older MLIR, and upgrades it on the way in, so that nothing else in pyopt knows of it.

`parse` turns to this package only for a text that is not valid MLIR 22, and then reads that text again.

    upgrades.py     the ways to declare an old form; start here
    reading.py      the reader that applies them, and says what it did
    names.py        ops and runner helpers that only had other names, and ops that are gone
    properties.py   attributes of the generic form that had other names or types
    the others      the ops that changed more than that, by dialect
"""

from pyopt.dialects import import_modules

import_modules(__name__)
