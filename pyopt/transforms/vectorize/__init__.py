"""Vectorization: a small structured op becomes ops on vectors that have one dimension for each of its loops."""

from pyopt.transforms.vectorize.driver import vectorize
