"""Lowering to the llvm dialect. Start at builder.py and types.py, and then read arith.py, the simplest rules.

What all rules share:

    types.py           the LLVM type for each of MLIR's
    builder.py         the builder that rules get, and the driver that runs them
    calls.py           calls of runtime functions and helpers, which are declared on first use
    elementwise.py     applies an instruction to each row of an n-D vector
    descriptors.py     the fields of a memref, and the address of an element
    conventions.py     how memrefs and several results cross a call

A file named after a dialect has that dialect's RULES: arith, math, index, complex, ub, cf, func, arm, vector/ and
memref, which takes in allocation.py, views.py, atomics.py and global_buffers.py. passes.py has the passes, each of
which picks some of those rule sets.
"""
