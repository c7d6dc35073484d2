"""Runs IR on NumPy. Passes are checked against it, so it shares no code with them or with the folds.

machine.py  runs functions and blocks. Start here.
dialects/   what each op means
numbers.py  how NumPy holds the numbers of each type
memory.py   memrefs, with every access checked
runtime.py  the runner's helpers, such as printMemrefF32
errors.py   the ways in which a run can stop early
"""

from pyopt.interpreter import dialects  # they fill the table of semantics
from pyopt.interpreter.errors import OutOfSteps, Trap, Unsupported
from pyopt.interpreter.machine import SEMANTICS, Interpreter
from pyopt.interpreter.memory import MemRef
