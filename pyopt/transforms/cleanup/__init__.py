"""The classic optimizations of SSA form. Each takes any op that holds others, and works on what is within it.

sink.py         moves an op into the only branch that needs it. The shortest, so start here.
sccp.py         sparse conditional constant propagation
dead_values.py  dead code elimination through loops, branches and calls
mem2reg.py      turns variables in memory into SSA values
"""
