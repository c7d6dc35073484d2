"""Lowerings from one dialect to another, down to the llvm dialect."""
