"""Passes that rewrite IR within its own level: tiling, fusion, vectorization, bufferization and clean-ups.

Most transforms are functions of one op, which give back the new ops or raise `Refused`. one_op.py lists the public
ones. For a first pass to read, take cse.py. For a first transform, take tile/.

    tile/, vectorize/, structured/  transforms of linalg ops
    fuse_elementwise.py, generalize.py, decompose.py, elementwise.py, slices.py   rule sets on linalg and tensor ops
    loops/, forall.py               transforms of scf and affine loops
    bufferize/                      tensors become memrefs
    buffers/, fold_aliases.py       what is done to memrefs afterwards
    canonicalize.py, cse.py, inline.py, symbol_dce.py, debug_info.py, scalars/   clean-ups
    runtime_checks.py               assertions for what only a run can tell
    blocks.py, signatures.py, tidy.py   helpers of the others
"""
