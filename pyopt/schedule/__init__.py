"""The passes of -optimize, which group ops into kernels, choose a plan for each kernel, and apply it.

graph/     on tensors: folds constants, chooses layouts and destinations, and says which ops make up each kernel
kernels/   on memrefs: the plan of a kernel, and the stages that apply it
driver.py  -schedule-kernels, which takes each kernel through those stages, and the passes that run one stage alone
memory.py  one allocation for all the temporaries of a function
script.py  writes a plan's tile sizes as a transform script

Start at passes/optimize.py for the order of the passes, and then read kernels/plans.py and driver.py.
graph/grouping.py defines the two words that the rest uses: *step* and *kernel*.
"""
