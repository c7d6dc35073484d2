"""From the llvm dialect to LLVM IR, machine code, and a running program.

    compiler.py   the steps to each kind of output. Start here.
    llvm_ir/      writes LLVM IR text
    machine.py    compiles a module for a target, with codegen.py, which calls LLVM, and requirements.py
    objects.py    object files and shared libraries; header.py writes their C header
    jit.py        loads machine code into this process
    interface.py  makes functions callable from Python and C; interpreted.py does so with the interpreter
    program.py    runs a module as a program, in a child process (isolation.py) or under QEMU (emulation.py)
    runtime/      the runner's helpers, such as printMemrefF32

The other files each prepare a module in one way before it is compiled, and say why in their first lines.
"""

from pyopt.backend.compiler import OUTPUTS, emit
from pyopt.backend.llvm_ir import translate
