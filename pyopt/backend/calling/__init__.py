"""Calling compiled functions from Python, on numbers and NumPy arrays."""

from pyopt.backend.calling.native import load_functions
from pyopt.backend.calling.signature import Signature
