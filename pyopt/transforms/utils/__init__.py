"""Helpers that several transforms and conversions share. There is no pass here, and each file stands alone.

Start at tidy.py, which most transforms end with.

tidy.py         erases the dead ops that a transform leaves behind, and merges its constants
blocks.py       simplifies regions of several blocks, and flattens nested regions into blocks
allocations.py  erases an allocation, or moves it to the stack
lanes.py        numbers the lanes of a vector
signatures.py   adds and drops a function's arguments and results, in its calls too
"""
