"""What is done to buffers after bufferization. Each pass takes any op that holds others.

They agree on who frees what: a function borrows its arguments, and whoever receives a new buffer owns it. Our
bufferizer has already put in its frees, so a pass that moves an allocation moves its free too.

    unread.py        erases buffers that nothing reads. The shortest, so start here.
    placement.py     hoists allocations, and puts them on the stack
    deallocation.py  inserts the frees; freeing.py builds the conditional ones
    results.py       turns returned memrefs into arguments, or drops them
"""
