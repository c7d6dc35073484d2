"""The forms in llvm.lark and types_llvm.lark."""

from pyopt.syntax.dialects.llvm import control, instructions, intrinsics, types
