"""Runs IR on NumPy. It is the reference that passes are held to, so it shares no code with them or with the folds."""

from pyopt.interpreter import dialects  # they fill the table of semantics
from pyopt.interpreter.errors import OutOfSteps, Trap, Unsupported
from pyopt.interpreter.machine import SEMANTICS, Interpreter
from pyopt.interpreter.memory import MemRef
