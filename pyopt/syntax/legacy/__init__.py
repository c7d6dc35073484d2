"""Reads older MLIR, and upgrades it on the way in, so that nothing else in pyopt knows of it.

`parse` turns to this package only for a text that is not valid MLIR 22, and then reads that text again.

    upgrades.py     the ways to declare an old form; start here
    reading.py      the reader that applies them, and says what it did
    names.py        ops and runner helpers that only had other names, and ops that are gone
    properties.py   attributes of the generic form that had other names or types

The other files hold the ops that changed more than that:

    standard.py     the standard dialect of 2019; views.py has its view and subview
    linalg.py       linalg before `ins` and `outs`; structured.py has linalg since then
    shaped.py       tensor, memref and bufferization
    parallel.py     scf.forall and its forerunners, scf.parallel, and the affine loops
    vector.py       vector's extract and insert, and the SVE RFC; reductions.py has its reductions and transfers
    llvm.py         the llvm dialect; pointers.py has its typed pointers
    transform.py    the transform dialect
    bundles.py      a helper for old values that only grouped indices, such as a linalg.range
"""

from pyopt.dialects import import_modules

import_modules(__name__)
