"""The second half of -optimize: a kernel on memrefs gets a plan, and stages apply that plan. Start at plans.py.

group.py         neighbouring ops that are tiled together
finding.py       finds the kernels of a module, and their steps
collapsing.py    merges loops that run through contiguous memory
plans.py         what a plan says
planner.py       chooses a plan
outlining.py     gives each distinct kernel a function

The stages, in order:

weights.py       packs constant operands when compiling
threads.py       gives each thread a share
stages.py        tiles for the caches and for the registers, and calls the three below
packing.py       packs other operands at run time
partial_sums.py  splits a reduction along contiguous memory over the lanes of a vector
prefetch.py      prefetches what later tiles will need
"""
