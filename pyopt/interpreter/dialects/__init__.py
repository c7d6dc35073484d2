"""What each op means, dialect by dialect. Start at scf.py or arith.py.

control.py has calls and branches, and instructions.py the CPUs' own instructions, such as Neon's dot products.
vector_memory.py has the vector ops that load and store. An op's meaning is an `@executes` or `@computes` function.
"""

from pyopt.dialects import import_modules

import_modules(__name__)
