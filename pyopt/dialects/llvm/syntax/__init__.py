"""The irregular forms of the llvm dialect, whose rules are in llvm.lark and types_llvm.lark.

instructions.py  allocas, addresses and the like. Start here.
control.py       functions, globals, calls and switches, with their leading words in keywords.py
types.py         the types
"""

from pyopt.dialects.llvm.syntax import control, instructions, types
