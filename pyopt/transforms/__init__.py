"""Passes that rewrite IR without lowering it: tiling, fusion, vectorization, bufferization and clean-ups.

Most transforms are functions of one op, which give back the new ops or raise `Refused`. one_op.py lists the public
ones. For a first pass to read, take cleanup/sink.py. For a first transform, take tile/.

    cleanup/           -canonicalize, -cse, -inline and the other classic optimizations
    tile/              a linalg op becomes loops over its tiles, with its producers fused in
    vectorize/         a small linalg op becomes vector ops
    structured/        the other transforms of linalg ops: elementwise fusion, padding, packing, ...
    loops/             transforms of scf and affine loops
    views/             slices and reshapes are folded into their users
    bufferize/         tensors become memrefs
    buffers/           allocations are then moved and freed
    runtime_checks.py  assertions for what only a run can tell
    utils/             helpers of the others
"""
