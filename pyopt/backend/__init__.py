"""From the llvm dialect to LLVM IR, machine code, and a running program.

    compiler.py       the steps to each kind of output. Start here.
    llvm_ir/          writes LLVM IR text
    machine_code.py   compiles a module for a target. codegen.py calls LLVM, and requirements.py checks the CPU first.
    objects.py        object files and shared libraries; header.py writes their C header
    jit.py            loads machine code into this process
    interface.py      makes functions callable from Python and C; interpreted.py does so with the interpreter
    standalone.py     runs a module as a program, in a child process (isolation.py) or under QEMU (emulation.py)
    runtime/          helpers that are linked into a module, such as printMemrefF32

Each of these prepares a module in one way before it is compiled:

    sealing.py        drops what is not needed, and renames the rest so that it cannot clash with C's names
    wrappers.py       adds the entry points that Python and C call
    failures.py       has a failed assertion end the call, and not the process
    spares.py         keeps large buffers from one call to the next
    large_globals.py  takes weights around LLVM
    thread_locals.py  emulates thread-local globals for the JIT
    profiling.py      puts a clock in each kernel
"""

from pyopt.backend.compiler import OUTPUTS, emit
from pyopt.backend.llvm_ir import translate
