"""The first half of -optimize: what it does to a function's graph of ops on tensors, in this order.

padding.py       pads a large argument one plane at a time
extents.py       gives equal dynamic extents one SSA value, which turns torch-mlir's gathers back into plain reads
constants.py     does the work that needs only constants
layouts.py       chooses how each tensor is stored, so that transposes, broadcasts and reshapes vanish
views.py         what layouts.py knows of each tensor
destinations.py  has results computed right where they will be padded or concatenated
grouping.py      says which ops make up each kernel
"""
