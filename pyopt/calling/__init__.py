"""Calling machine code from Python, on numbers and NumPy arrays.

It needs nothing of the compiler but its types, so that a saved library loads quickly. Arguments and results cross as
*slots* of 64 bits, in one array.

    program.py     what users hold: a Program and its Functions. Start here.
    signature.py   checks a call's arguments
    values.py      each MLIR type as a Python value, and as slots; foreign.py views other libraries' arrays
    native.py      passes the slots to machine code, and owns the buffers that come back
    manifest.py    all that must be known about some machine code to call it, and its JSON
    names.py       the symbols that such code exports
    saved.py       loads a shared library that carries a manifest
    system.py      the C library, OpenMP, and the user's libraries
"""
