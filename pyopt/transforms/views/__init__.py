"""Folding slices and reshapes into the ops that use them.

memref_aliases.py  -fold-memref-alias-ops: an access to a view becomes one to its source. Start here.
tensor_slices.py   the same for slices of tensors, and the rules that resolve tensor.dim
"""
