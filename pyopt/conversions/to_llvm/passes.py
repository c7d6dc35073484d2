"""The passes that lower to the llvm dialect. Each applies the rules of some dialects, and leaves all else alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

from pyopt.conversions.complex_to_standard import ComplexRange, rules_for
from pyopt.conversions.expand_math import expand_math
from pyopt.conversions.to_llvm import math
from pyopt.conversions.to_llvm.builder import LoweringOptions, lower
from pyopt.conversions.to_llvm.func import C_INTERFACE
from pyopt.conversions.to_llvm.types import has_llvm_type
from pyopt.dialects import func, llvm
from pyopt.dialects.builtin import Module, UnrealizedConversionCast
from pyopt.ir import Error, MemRefType, Operation, UnitAttr, VectorType, element_of, types_of
from pyopt.ir.codecs import one_of
from pyopt.rewrite import Rules, reconcile_casts

# The module of this package that has the RULES of each dialect.
MODULES = {name: name for name in ("arith", "ub", "func", "cf", "math", "memref", "vector", "index", "complex")}
MODULES |= {"arm_neon": "arm", "arm_sve": "arm"}
RARE = ("vector", "arm", "index")  # loaded only for a module that has their ops

IndexBitwidth = Annotated[int, "the width of an index: 64, or 0 for the same"]
NoEffect = Annotated[bool, "has no effect; accepted so that MLIR's pipelines work"]
NoEffectChoice = Annotated[str, "has no effect; accepted so that MLIR's pipelines work"]


def _rules(dialects: Iterable[str]) -> Rules:
    names = dict.fromkeys(MODULES[one_of(dialect, list(MODULES))] for dialect in dialects)
    return sum((import_module(f"{__package__}.{name}").RULES for name in names), Rules())


def _lower_fully(module: Module, rules: Rules, options: LoweringOptions | None = None) -> None:
    """Also lower the arith and math ops that the rules make, since a pipeline may have run those passes already."""
    originals = set(module.walk())
    lower(module, rules + _rules(["arith", "math"]).where(lambda op: op not in originals), options)


def convert_dialects(
    module: Module,
    dialects: Sequence[str],
    options: LoweringOptions | None = None,
    *,
    index_bitwidth: IndexBitwidth = 0,
) -> None:
    """The function behind each -convert-DIALECT-to-llvm."""
    if index_bitwidth not in (0, 64):
        raise Error(f"index-bitwidth={index_bitwidth} is not supported: an index has 64 bits")
    _lower_fully(module, _rules(dialects), options)


def convert_to_llvm(
    module: Module, *, filter_dialects: Annotated[Sequence[str], "lower only these dialects"] = ()
) -> None:
    """Lower func, cf, arith, math, index, complex, ub, memref, 1-D vector and Arm ops to the llvm dialect."""
    present = {op.dialect for op in module.walk()}
    wanted = [name for name in MODULES if name in present or MODULES[name] not in RARE]
    lower(module, _rules(filter_dialects or wanted))


def convert_func(
    module: Module,
    *,
    use_bare_ptr_memref_call_conv: Annotated[bool, "pass each memref, which must be static, as one pointer"] = False,
    index_bitwidth: IndexBitwidth = 0,
) -> None:
    """Lower functions, calls and returns to the llvm dialect.

    A memref argument becomes the fields of its descriptor, and several results become a struct. A function with
    llvm.emit_c_interface gets a wrapper, _mlir_ciface_NAME, that takes descriptors by pointer.
    """
    options = LoweringOptions(bare_pointers=use_bare_ptr_memref_call_conv)
    convert_dialects(module, ["func"], options, index_bitwidth=index_bitwidth)


def convert_memref(
    module: Module,
    *,
    use_aligned_alloc: Annotated[bool, "call aligned_alloc rather than malloc"] = False,
    use_generic_functions: Annotated[bool, "call _mlir_memref_to_llvm_alloc, _aligned_alloc and _free"] = False,
    index_bitwidth: IndexBitwidth = 0,
) -> None:
    """Lower every memref op, views included, to the llvm dialect."""
    options = LoweringOptions(aligned_alloc=use_aligned_alloc, generic_allocator=use_generic_functions)
    convert_dialects(module, ["memref"], options, index_bitwidth=index_bitwidth)


def convert_math(module: Module, *, approximate_log1p: NoEffect = True) -> None:
    """Lower math ops to LLVM's intrinsics, or to calls of the C library where there is none."""
    _lower_fully(module, math.RULES)


def math_to_libm(module: Module) -> None:
    """Lower math ops on floats to calls of the C library, element by element."""
    lower(module, math.LIBM)


def math_to_funcs(
    module: Module,
    *,
    convert_ctlz: Annotated[bool, "also expand math.ctlz, to shifts and comparisons"] = False,
    min_width_of_fpowi_exponent: Annotated[int, "leave a math.fpowi whose exponent has fewer bits"] = 1,
) -> None:
    """Lower math.ipowi and math.fpowi to calls of functions that square and multiply."""

    def is_chosen(op: Operation) -> bool:
        return op.name != "math.fpowi" or element_of(op.operands[1].type).width >= min_width_of_fpowi_exponent

    if convert_ctlz:
        expand_math(module, ops=["ctlz"])
    lower(module, math.POWERS.where(is_chosen))


def convert_complex(module: Module, *, complex_range: ComplexRange = "improved") -> None:
    """Lower complex ops to the llvm dialect, in which a complex number is a struct of two floats."""
    _lower_fully(module, rules_for(complex_range) + _rules(["complex"]))


def convert_vector(
    module: Module,
    *,
    enable_arm_neon: Annotated[bool, "lower arm_neon ops too"] = False,
    enable_arm_sve: Annotated[bool, "lower arm_sve ops too"] = False,
    enable_arm_i8mm: NoEffect = False,
    enable_arm_bf16: NoEffect = False,
    enable_x86vector: NoEffect = False,
    force_32bit_vector_indices: NoEffect = True,
    reassociate_fp_reductions: NoEffect = False,
    use_vector_alignment: NoEffect = False,
    vector_contract_lowering: NoEffectChoice = "",
    vector_transpose_lowering: NoEffectChoice = "",
) -> None:
    """Unroll vector ops to one dimension, and lower them to the llvm dialect."""
    from pyopt.conversions.vector import lower_to_1d

    lower_to_1d(module)
    wanted = {"vector": True, "arm_neon": enable_arm_neon, "arm_sve": enable_arm_sve}
    lower(module, _rules(dialect for dialect in wanted if wanted[dialect]))


def request_c_wrappers(module: Module) -> None:
    """Give every function the attribute llvm.emit_c_interface, so that lowering adds its _mlir_ciface_ wrapper."""
    from pyopt.explain.kernels import PLAN  # loads linalg

    for function in module.walk(func.Func):
        if PLAN not in function.attributes:  # a kernel of -optimize is no part of the user's interface
            function.attributes[C_INTERFACE] = UnitAttr()


def reconcile(module: Module) -> None:
    """Remove the casts between partial conversions that cancel each other."""
    reconcile_casts(module)


def check_lowered(module: Module) -> None:
    """Give an error for the first op that is not in the llvm dialect."""
    left = [op for op in module.walk() if not (op.dialect == "llvm" or isinstance(op, Module | llvm.Intrinsic))]
    if left:
        # Prefer an op that has a reason. A cast is only a symptom of some other op.
        culprit = min(left, key=lambda op: (_obstacle(op) is None, isinstance(op, UnrealizedConversionCast)))
        raise culprit.error("cannot be lowered to the llvm dialect" + (_obstacle(culprit) or ""))


def _obstacle(op: Operation) -> str | None:
    types = types_of(op.operands + op.results)
    if isinstance(op, func.Function):
        types = op.signature.inputs + op.signature.results
    for type in types:
        if isinstance(type, MemRefType) and not type.strided:
            return f": the layout of '{type}' is not strided"
        if isinstance(type, VectorType) and type.scalable - {type.rank - 1}:
            return f": in LLVM, only the last dimension of '{type}' could be scalable"
        if not has_llvm_type(type):
            return f": LLVM has no type for '{type}'"
    return None
