"""Compiles a lowered module for a target, and explains what LLVM cannot do."""

from __future__ import annotations

import re

from pyopt.backend.codegen import generate, generate_in_subprocess, llvm_target
from pyopt.backend.large_globals import fill_placeholders, markers_for
from pyopt.backend.llvm_ir import translate
from pyopt.backend.requirements import check_target
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.progress import show_stage
from pyopt.target import Target
from pyopt.target.target import check_spelling

FUNCTION_ATTRIBUTES = (
    "nounwind",
    "nobuiltin",  # or LLVM would take a function that is named @sqrt for C's
    '"min-legal-vector-width"="512"',  # keeps vectors as wide as the IR has them, even where the CPU prefers otherwise
)


def compile_module(module: Module, target: Target, kind: str) -> bytes:
    """Optimized LLVM IR for the kind `llvm`, assembly for `asm`, and an object file for `obj`."""
    show_stage("LLVM")
    description = llvm_description(target)
    check_target(module, target)
    attributes = " ".join(FUNCTION_ATTRIBUTES)
    if "sve" in target.features:
        attributes += " vscale_range(1,16)"
    markers = markers_for(module) if kind == "obj" else {}
    text = translate(module, function_attributes=attributes, markers=markers)
    # Only LLVM knows every CPU, feature and intrinsic, and it may abort on one that it does not know or have.
    may_abort = (
        (target.given_triple or target.given_cpu or target.given_attributes)
        or any(function.target_cpu or function.target_features for function in module.walk(llvm.Func))
        or module.walk(llvm.CallIntrinsic)
    )
    run_llvm = generate_in_subprocess if may_abort else generate
    try:
        return fill_placeholders(run_llvm(text, kind, *description), markers)
    except RuntimeError as refusal:
        raise _explain(str(refusal), module, target) from None


def llvm_description(target: Target) -> tuple[str, str, str]:
    """Its triple, CPU and features, as LLVM takes them."""
    description = target.triple, target.cpu, ",".join(target.attributes)
    check_spelling(*description)
    try:
        llvm_target(target.triple)
    except RuntimeError:
        raise Error(f"unknown target triple '{target.triple}'; try x86_64-linux-gnu or aarch64-linux-gnu") from None
    return description


def _explain(messages: str, module: Module, target: Target) -> Error:
    """The error for what LLVM said before it gave up."""
    if unknown := re.search(r"'[+-]?(.*)' is not a recognized (processor|feature)", messages):
        noun = "CPU" if unknown[2] == "processor" else "CPU feature"
        return Error(f"unknown {noun} '{unknown[1]}' for {target.architecture}; `llc -mcpu=help` lists the known ones")
    reason = messages.strip().removeprefix("LLVM ERROR: ").removeprefix("error: ") or "it crashed"
    calls = module.walk(llvm.CallIntrinsic)
    named = [op for op in calls if op.intrin in messages]
    if re.search("Cannot select|Do not know how", reason) and (named or len(calls) == 1):
        advice = f"cannot be compiled for this {target.architecture} CPU; add the feature that it needs with -mattr"
        return (named or calls)[0].error(advice).with_note(reason)
    if named:
        return named[0].error(f"is refused by LLVM: {reason}")
    return Error(f"LLVM cannot compile the module for {target.triple}: {reason}")
