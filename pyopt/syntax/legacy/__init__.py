"""Reads older MLIR, and upgrades it on the way in, so that nothing else in pyopt knows of it."""
