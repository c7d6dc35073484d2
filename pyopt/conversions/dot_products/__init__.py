"""Lowers a vector.contract of narrow integers to a CPU's dot-product instructions.

Start at product.py, which finds the product and unrolls it over registers. operands.py lays the inputs out in those
registers, and arm.py and x86.py choose the instructions.
"""

from pyopt.conversions.dot_products.arm import lower_to_neon, lower_to_sve
from pyopt.conversions.dot_products.x86 import lower_to_x86
