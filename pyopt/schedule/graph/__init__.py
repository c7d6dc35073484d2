"""The first half of -optimize: its passes on a function's graph of tensor ops, in the order in which they run.

padding.py       pads a large argument one plane at a time
extents.py       gives equal dynamic extents one SSA value, which turns torch-mlir's gathers back into plain reads
constants.py     computes what depends only on constants
layouts.py       chooses how each tensor is stored, so that transposes, broadcasts and reshapes vanish
  views.py         describes a tensor as a rearrangement of a stored one. Read it before layouts.py.
  rebuilding.py    builds a linalg op again, on what is stored
reuse.py         lets an elementwise op overwrite its input
destinations.py  computes a result inside the tensor that pads or concatenates it
grouping.py      says which ops make up each kernel
"""
