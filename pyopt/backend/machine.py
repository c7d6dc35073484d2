"""Has LLVM optimize a lowered module at O3 and compile it for a target."""

from __future__ import annotations

import re
import threading
from functools import cache
from typing import Any

import llvmlite.binding as binding

from pyopt.backend.isolation import captured_in_child
from pyopt.backend.llvm_ir import translate
from pyopt.backend.requirements import check_target, intrinsic_name
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.ir.attributes import quote
from pyopt.target import Target

LLVM_LOCK = threading.RLock()  # held over each use of LLVM, so that we never fork while another thread is inside it
# Given that, LLVM keeps vectors as wide as the IR has them, even on a CPU that prefers narrower ones.
FUNCTION_ATTRIBUTES = 'nounwind "min-legal-vector-width"="512"'


def compile_module(module: Module, target: Target, kind: str) -> bytes:
    """Optimized LLVM IR for the kind `llvm`, assembly for `asm`, and an object file for `obj`."""
    with LLVM_LOCK:
        _llvm_target(target)
        check_target(module, target)
        attributes = FUNCTION_ATTRIBUTES + " vscale_range(1,16)" * ("sve" in target.features)
        text = translate(module, function_attributes=attributes)
        is_described = target.given_triple or target.given_cpu or target.given_attributes
        if not is_described and not module.walk(llvm.CallIntrinsic):
            return _compile(text, target, kind)
        # Only LLVM knows every CPU, feature and intrinsic, and it may abort on one that it does not know or have.
        output, messages = captured_in_child(lambda: _compile(text, target, kind))
    if output is None or "not a recognized" in messages:
        raise _explain(messages, module, target)
    return output


@cache
def _initialize() -> None:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()


def _llvm_target(target: Target) -> Any:
    _initialize()
    if not re.fullmatch(r"[\w.+,-]*", ",".join([target.triple, target.cpu, *target.attributes]), re.ASCII):
        raise Error("-mtriple, -mcpu and -mattr take only letters, digits and the characters _.+,-")
    try:
        return binding.Target.from_triple(target.triple)
    except RuntimeError:
        raise Error(f"unknown target triple '{target.triple}'; try x86_64-linux-gnu or aarch64-linux-gnu") from None


def target_machine(target: Target) -> Any:
    features = ",".join(target.attributes)
    return _llvm_target(target).create_target_machine(target.cpu, features, opt=3, reloc="pic", codemodel="default")


def _compile(text: str, target: Target, kind: str) -> bytes:
    machine = target_machine(target)
    header = f"target triple = {quote(target.triple)}\ntarget datalayout = {quote(str(machine.target_data))}\n"
    with binding.create_context() as context:
        try:
            module = binding.parse_assembly(header + text, context)
            with module:
                module.verify()
                _optimize(module, machine)
                if kind == "obj":
                    return bytes(machine.emit_object(module))
                return str(machine.emit_assembly(module) if kind == "asm" else module).encode()
        except RuntimeError as refusal:
            raise Error(f"LLVM refuses the module: {str(refusal).strip()}") from None


def _optimize(module: Any, machine: Any) -> None:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.slp_vectorization = True
    with binding.create_pass_builder(machine, options) as builder, builder.getModulePassManager() as passes:
        passes.run(module, builder)


def _explain(messages: str, module: Module, target: Target) -> Error:
    """The error for what LLVM said before it gave up."""
    if unknown := re.search(r"'[+-]?(.*)' is not a recognized (processor|feature)", messages):
        noun = "CPU" if unknown[2] == "processor" else "CPU feature"
        return Error(f"unknown {noun} '{unknown[1]}' for {target.architecture}; `llc -mcpu=help` lists the known ones")
    reason = messages.strip().removeprefix("LLVM ERROR: ").removeprefix("error: ") or "it crashed"
    if reason.startswith("LLVM refuses"):
        return Error(reason)
    calls = module.walk(llvm.CallIntrinsic)
    if culprit := next((op for op in calls if intrinsic_name(op) in messages), calls[0] if len(calls) == 1 else None):
        advice = "add the feature that it needs with -mattr"
        return culprit.error(f"cannot be compiled for this {target.architecture} CPU; {advice}").with_note(reason)
    return Error(f"LLVM cannot compile the module for {target.triple}: {reason}")
