"""Reads older MLIR, and upgrades it on the way in, so that nothing else in pyopt knows of it.

`parse` turns to this package only for a text that is not valid MLIR 22, and then reads that text again.
"""

from pyopt.dialects import import_modules

import_modules(__name__)
