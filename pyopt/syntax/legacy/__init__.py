"""Reads older MLIR, and upgrades it on the way in, so that nothing else in pyopt knows of it."""

from pyopt.dialects import import_modules

import_modules(__name__)
