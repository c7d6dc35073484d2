"""Transforms of linalg ops, besides tiling and vectorization.

These are functions of one op. Each gives the new ops, or raises Refused:

    generic.py           generalize and interchange, and how the others build a linalg.generic. Start here.
    specialize.py        a linalg.generic becomes the named op that it spells out
    padding.py           pad and hoist_pad
    packing.py           pack and pack_transpose
    lowering.py          lower_pack, lower_unpack and decompose, which build on decompose.py
    reductions.py        partial sums: tile_reduction, tile_reduction_to_forall and split_reduction
    img2col.py           a convolution becomes a contraction
    destinations.py      tensor ops are put in destination-passing style

These are rule sets and passes:

    elementwise.py       arith ops on whole tensors become linalg.generic
    fuse_elementwise.py  elementwise producers are computed inside their consumers
    decompose.py         every pack, unpack and softmax becomes simpler ops
    unit_dims.py         loops and dimensions of extent 1 are dropped
    inputs.py            scalar and unused inputs are dropped
    block_pack.py        matrix products get blocked layouts
"""
