"""Interfaces: what passes may ask of an op without knowing which op it is. Each is a mixin class of ops.

destination.py  which operand each result is an update of. The simplest, so start here.
shape.py        where the extents of a result come from
loops.py        a loop's induction variables, bounds and carried values
flow.py         which values pass into and out of regions, and along branches
effects.py      effects other than reading and writing memory
"""
