"""The irregular forms of the llvm dialect, whose rules are in llvm.lark and types_llvm.lark."""

from pyopt.dialects.llvm.syntax import control, instructions, types
