"""Writes a module of the llvm dialect as LLVM IR text, in spellings that LLVM 15 and all later versions read.

Start at module.py, which writes globals, functions and blocks. instructions.py writes each op, spelling.py the names,
types and constants, and debug.py the source lines.
"""

from pyopt.backend.llvm_ir.module import is_translatable, translate
