"""Lowering to the llvm dialect: one module of RULES for each dialect, on the helpers that they share.

types         the LLVM type for each of MLIR's
builder       the builder that rules get, and the driver
descriptors   the fields of a memref, and the address of an element
conventions   how memrefs and several results cross a call
calls         runtime functions and helpers, declared on first use
passes        the flags, each of which picks some rule sets
"""
