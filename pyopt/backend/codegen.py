"""Has LLVM optimize LLVM IR at O3 and compile it.

This file is also a script, for a compilation that may abort. It imports nothing of pyopt's, so that it starts quickly.
"""

from __future__ import annotations

import os
import subprocess
import sys
from functools import cache
from typing import Any

import llvmlite.binding as binding
from llvmlite.binding.newpassmanagers import NewPassManager


@cache
def llvm_target(triple: str) -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding.Target.from_triple(triple)


def target_machine(triple: str, cpu: str, features: str) -> Any:
    return llvm_target(triple).create_target_machine(cpu, features, opt=3, reloc="pic", codemodel="default")


def generate(text: str, kind: str, triple: str, cpu: str, features: str) -> bytes:
    """Optimized LLVM IR for the kind `llvm`, assembly for `asm`, and an object file for `obj`.

    Raises a RuntimeError if LLVM refuses the text.
    """
    machine = target_machine(triple, cpu, features)
    header = f'target triple = "{triple}"\ntarget datalayout = "{machine.target_data}"\n'
    with binding.create_context() as context, binding.parse_assembly(header + text, context) as module:
        module.verify()
        for function in module.functions:
            # LLVM gives attributes to each intrinsic that it knows, and takes any other for an external function.
            if function.name.startswith("llvm.") and not any(function.attributes):
                raise RuntimeError(f"there is no intrinsic '{function.name}'")
        _optimize(module, target_machine(triple, cpu, _for_optimizer(triple, features)))
        if kind == "obj":
            return bytes(machine.emit_object(module))
        return str(machine.emit_assembly(module) if kind == "asm" else module).encode()


def _for_optimizer(triple: str, features: str) -> str:
    """Keeps LLVM's vectorizers from making gathers and scatters on x86. Those that the program asks for stay.

    Its cost model takes them to be cheap, but on many CPUs they are slower than a load for each lane. With them, a
    matmul in tiles of 8 took three times as long on Ice Lake.
    """
    if not triple.startswith("x86_64"):
        return features
    return ",".join(filter(None, ["+prefer-no-gather", "+prefer-no-scatter", features]))


def _optimize(module: Any, machine: Any) -> None:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.slp_vectorization = True
    with binding.create_pass_builder(machine, options) as builder, builder.getModulePassManager() as passes:
        passes.run(module, builder)
        NewPassManager._dispose(passes)  # in llvmlite 0.50, an empty method of the same name hides this from `with`


def generate_in_subprocess(text: str, kind: str, triple: str, cpu: str, features: str) -> bytes:
    """As `generate`, in a new process. A fork would be quicker, but hangs while another thread is in NumPy's BLAS."""
    command = [sys.executable, "-P", __file__, kind, triple, cpu, features]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    process = subprocess.run(command, input=text.encode(), capture_output=True, env=environment)
    messages = process.stderr.decode(errors="replace")
    if process.returncode or "is not a recognized" in messages:  # of an unknown CPU or feature, LLVM only warns
        raise RuntimeError(messages)
    return process.stdout


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(generate(sys.stdin.buffer.read().decode(), *sys.argv[1:]))
    except RuntimeError as refusal:
        sys.exit(str(refusal))
