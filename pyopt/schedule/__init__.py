"""-optimize: groups ops into kernels, chooses one plan for each, and applies it.

graph/     on tensors: constants, layouts, destinations, and which ops make up each kernel
kernels/   on memrefs: the plan of a kernel, and the stages that apply it
driver.py  the pass that takes each kernel through those, and the passes that run one stage alone
memory.py  one allocation for the temporaries of a function
"""
