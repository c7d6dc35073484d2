"""Lowers the vector ops that -lower-vector-to-1d leaves. A rule declines an op that still needs that pass.

Start at lanes.py, which makes vectors and moves their elements. The others are named after the ops that they lower.
"""

from pyopt.conversions.to_llvm.vector import arithmetic, lanes, memory, printing

RULES = arithmetic.RULES + lanes.RULES + memory.RULES + printing.RULES
