"""The classic optimizations, which suit any dialect. Each file is one pass.

sink.py          moves an op into the only branch that needs it. It is short, so start here.
canonicalize.py  folds, and applies each dialect's own patterns
cse.py           common subexpression elimination
sccp.py          sparse conditional constant propagation
dead_values.py   dead code elimination through loops, branches and calls
mem2reg.py       turns variables in memory into SSA values
inline.py        replaces calls by the bodies of their functions
symbol_dce.py    erases unused functions and globals
debug_info.py    forgets locations
"""
