"""Writes a module of the llvm dialect as LLVM IR text, in spellings that LLVM 15 and all later versions read."""

from pyopt.backend.llvm_ir.module import is_translatable, translate
