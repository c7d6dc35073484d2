"""Lowers a vector.contract of narrow integers to a CPU's dot-product instructions."""

from pyopt.conversions.dot_products.arm import lower_to_neon, lower_to_sve
from pyopt.conversions.dot_products.x86 import lower_to_x86
