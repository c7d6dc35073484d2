"""The second half of -optimize: a kernel on memrefs gets a plan, and stages apply that plan.

group.py         ops that are cut as one
finding.py       the kernels of a module, and their steps
collapsing.py    merges loops that run through contiguous memory
plans.py         what a plan says
planner.py       chooses it
outlining.py     gives each distinct kernel a function

The stages, in order:

weights.py       packs constants now
threads.py       a share for each thread
stages.py        blocks for the caches, and tiles for the registers
packing.py       packs other operands at run time
partial_sums.py  reductions along contiguous memory
prefetch.py      asks for memory ahead of its use
"""
