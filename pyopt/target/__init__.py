"""What a CPU offers: its features, vector registers and caches.

Start at target.py, which names a CPU as llc does. features.py asks LLVM what that CPU has, machine.py boils it down
to a few numbers, and tile_sizes.py derives tile sizes from those. host.py and threads.py are about the machine that
pyopt itself runs on.
"""

from pyopt.target.target import Target
