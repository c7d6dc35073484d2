"""What is done to buffers after bufferization. Each pass takes any op that holds others.

They agree on who frees what: a function borrows its arguments, and whoever receives a new buffer owns it. Our
bufferizer has already put in its frees, so a pass that moves an allocation moves its free too.
"""
