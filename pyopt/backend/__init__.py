"""From the llvm dialect to LLVM IR, machine code, and a running program."""

from pyopt.backend.compiler import OUTPUTS, emit
from pyopt.backend.llvm_ir import translate
