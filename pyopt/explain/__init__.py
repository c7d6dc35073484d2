"""Showing people what IR does: in words and pseudo-code, or as a graph.

Start at structured.py, which is --explain. pseudocode.py writes an op's body for it, dependences.py describes affine
nests, and kernels.py the kernels of -optimize. graph.py writes Graphviz.
"""
