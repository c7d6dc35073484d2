"""Transforms of one linalg op, besides tiling and vectorization. Each gives the new ops, or raises Refused.

    generic.py       generalize and interchange, and what the others build their linalg.generic with
    specialize.py    a linalg.generic as the named op that it spells out
    padding.py       pad and hoist_pad
    packing.py       pack and pack_transpose
    lowering.py      lower_pack, lower_unpack and decompose
    reductions.py    partial sums: tile_reduction, tile_reduction_to_forall and split_reduction
    img2col.py       a convolution as a contraction
    destinations.py  tensor ops in destination-passing style

These are rule sets and passes:

    unit_dims.py     loops and dimensions of extent 1 go
    inputs.py        so do inputs that are scalars, or needless
    block_pack.py    matrix products in blocked layouts
"""
