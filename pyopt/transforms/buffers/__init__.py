"""What is done to buffers after bufferization. Each pass takes any op that holds others.

They agree on who frees what: a function borrows its arguments, and whoever receives a new buffer owns it. Our
bufferizer has already put in its frees, so a pass that moves an allocation moves its free too.

    deallocation.py   inserts the frees; freeing.py builds the conditional ones
    placement.py      hoists allocations, and puts them on the stack
    results.py        does without the memrefs that functions return
    dead.py           erases buffers that nothing reads. The shortest, so start here.
    empty_tensors.py  the one that runs before bufferization: it computes tensors where they end up
"""
