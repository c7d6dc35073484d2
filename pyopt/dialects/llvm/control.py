"""Functions, globals, calls and branches."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from pyopt import ir
from pyopt.dialects import cf, func
from pyopt.dialects.common.formats import YIELD
from pyopt.dialects.llvm.arithmetic import FastMath
from pyopt.dialects.llvm.attributes import (
    ALIGNMENT,
    CALLING_CONVENTION,
    DEMAND,
    HINT,
    LINKAGE,
    MEMORY_EFFECTS,
    TAIL_CALL_KIND,
    UNNAMED_ADDRESS,
    VISIBILITY,
)
from pyopt.dialects.llvm.memory import VALUE_TYPE, AliasHints
from pyopt.dialects.llvm.types import POINTER, VALUE, FunctionType, ptr
from pyopt.dialects.llvm.values import can_hold
from pyopt.ir import (
    DenseElements,
    Flag,
    Operand,
    Operands,
    Operation,
    OptionalBody,
    OptionalOperand,
    OptionalResult,
    Property,
    Result,
    Successor,
    Successors,
    Symbols,
    Type,
    Value,
    types_of,
)
from pyopt.ir.codecs import ATTRIBUTE, I32, I32_ARRAY, STRING, SYMBOL, array_of, attribute
from pyopt.ir.constraints import BOOL, SIGNLESS

FUNCTION_TYPE = attribute(FunctionType, "an LLVM function type")


class Linked(func.Symbol):
    """A function or a global, as the linker sees it."""

    linkage = Property(LINKAGE, default="external", always=True)
    visibility = Property(VISIBILITY, default="default", key="visibility_", always=True)
    unnamed_addr = Property(UNNAMED_ADDRESS, default="", always=True)
    alignment = Property(ALIGNMENT, default=None)
    section = Property(STRING, default=None)
    dso_local = Flag()
    comdat = DEMAND

    def verify(self) -> None:
        super().verify()
        self.require(self.sym_name and "\0" not in self.sym_name, "needs a name that is not empty and has no NUL")


class Func(Linked, func.Function, name="llvm.func"):
    """A function of LLVM IR. Without a body, it declares one that is defined elsewhere.

    llvm.func @same(%x: f32) -> f32 {
      llvm.return %x : f32
    }
    """

    function_type = Property(FUNCTION_TYPE)
    calling_convention = Property(CALLING_CONVENTION, default="ccc", key="CConv", always=True)
    passthrough = Property(array_of(ATTRIBUTE), default=None)  # LLVM's function attributes: "key" or ["key", "value"]
    memory_effects = Property(MEMORY_EFFECTS, default=None)  # a hint, which translation leaves out
    no_inline = Flag()
    always_inline = Flag()
    no_unwind = Flag()
    will_return = Flag()
    garbage_collector = Property(ATTRIBUTE, default=None, key="garbageCollector")  # a demand
    convergent = personality = instrument_function_entry = instrument_function_exit = DEMAND
    target_cpu = target_features = denormal_fp_math = denormal_fp_math_f32 = DEMAND
    arm_streaming = arm_streaming_compatible = arm_locally_streaming = DEMAND
    arm_new_za = arm_in_za = arm_out_za = arm_inout_za = arm_preserves_za = DEMAND
    inline_hint = optimize_none = function_entry_count = tune_cpu = prefer_vector_width = vscale_range = HINT
    fp_contract = no_infs_fp_math = no_nans_fp_math = no_signed_zeros_fp_math = reciprocal_estimates = HINT
    frame_pointer = uwtable_kind = HINT
    vec_type_hint = work_group_size_hint = reqd_work_group_size = intel_reqd_sub_group_size = HINT  # for GPUs

    @property
    def signature(self) -> ir.FunctionType:
        return ir.FunctionType(self.function_type.inputs, self.function_type.results)

    def verify(self) -> None:
        super().verify()
        is_external = self.linkage in ("external", "extern_weak")
        self.require(is_external or not self.is_declaration, "without a body must have 'external' linkage")
        self.require(not (self.no_inline and self.always_inline), "cannot be both no_inline and always_inline")


class Global(Linked, name="llvm.mlir.global"):
    """A variable or a constant with a name, which lasts as long as the program.

    Its initial value is an attribute, or what its region returns. With neither, it is defined elsewhere.

    llvm.mlir.global private constant @answer(42 : i32) : i32
    """

    is_isolated = True
    global_type = Property(VALUE_TYPE)
    constant = Flag()
    thread_local = Flag("thread_local_")
    externally_initialized = Flag()
    value = Property(ATTRIBUTE, default=None)
    addr_space = Property(I32, default=0, always=True)
    target_specific_attrs = DEMAND
    dbg_exprs = HINT
    initializer = OptionalBody()

    def verify(self) -> None:
        super().verify()
        self.require(not (self.value and self.initializer), "cannot have both a value and an initializer region")
        if self.value and not can_hold(self.global_type, self.value):
            raise self.error(f"has a value that does not fit its type '{self.global_type}'")
        if self.initializer:
            self.require(not self.initializer.arguments, "has an initializer region with arguments")
            self.require(all(op.is_pure for op in self.initializer), "has ops with side effects in its initializer")


class AddressOf(Operation, name="llvm.mlir.addressof"):
    """A pointer to a global or a function.

    llvm.func @f() {
      %p = llvm.mlir.addressof @f : !llvm.ptr
      llvm.return
    }
    """

    is_pure = True
    global_name = Property(SYMBOL)
    res = Result(POINTER)
    format = "$global_name attrs : type($res)"

    def infer_types(self) -> Sequence[Type]:
        return [ptr]

    def verify_symbols(self, symbols: Symbols) -> None:
        symbol = symbols.lookup(self, self.global_name)
        self.require(isinstance(symbol, Linked), "must reference a global defined by 'llvm.mlir.global' or 'llvm.func'")
        space = symbol.addr_space if isinstance(symbol, Global) else 0
        self.require(self.res.type.address_space == space, "must give a pointer in the address space of the global")


class Bundled(Operation):
    """Groups of extra operands, each with a tag. They end the list of operands."""

    op_bundle_sizes = Property(I32_ARRAY, default=(), always=True)
    op_bundle_tags = Property(array_of(STRING), default=())

    def bundles(self, values: Sequence[Value]) -> list[tuple[str, Sequence[Value]]]:
        return list(zip(self.op_bundle_tags, split_values(values, self.op_bundle_sizes), strict=True))

    def check_bundles(self, values: Sequence[Value]) -> None:
        fits = len(self.op_bundle_tags) == len(self.op_bundle_sizes) and covers(self.op_bundle_sizes, values)
        self.require(fits, "has operand bundles that do not match their tags and sizes")


def covers(sizes: Sequence[int], values: Sequence[Value]) -> bool:
    return sum(sizes) == len(values) and min(sizes, default=0) >= 0


def split_values(values: Sequence[Value], sizes: Sequence[int]) -> list[Sequence[Value]]:
    return [values[start:end] for start, end in pairwise([0, *accumulate(sizes)])]


class Calling(FastMath, Bundled):
    arguments = Operands(VALUE)
    op_bundle_operands = Operands(VALUE)
    output = OptionalResult(VALUE)

    def verify(self) -> None:
        self.require(not self.op_bundle_operands, "cannot have operand bundles in pyopt")


class Call(Calling, AliasHints, name="llvm.call"):
    """Calls a function, by its name or through a pointer.

    Without a `callee`, the first argument points at the function. A vararg call needs `var_callee_type`.

    %r = llvm.call %pointer(%x) : !llvm.ptr, (f32) -> f32
    """

    callee = Property(SYMBOL, default=None)
    var_callee_type = Property(FUNCTION_TYPE, default=None)
    calling_convention = Property(CALLING_CONVENTION, default="ccc", key="CConv", always=True)
    tail_call_kind = Property(TAIL_CALL_KIND, default="none", key="TailCallKind", always=True)
    no_inline = Flag()
    arg_attrs = res_attrs = convergent = DEMAND
    always_inline = inline_hint = no_unwind = will_return = memory_effects = HINT

    @property
    def passed(self) -> list[Value]:
        """What the function receives."""
        return self.arguments[1:] if self.callee is None else self.arguments

    def verify(self) -> None:
        super().verify()
        if self.callee is None:
            self.require(self.arguments and POINTER.accepts(self.arguments[0].type), "needs a callee or a pointer")
        if self.var_callee_type:
            self.require(self.var_callee_type.is_vararg, "expected var_callee_type to be a variadic function type")
            self._check_against(self.var_callee_type)

    def verify_symbols(self, symbols: Symbols) -> None:
        if self.callee is not None:
            function = symbols.lookup(self, self.callee)
            if not isinstance(function, Func):
                raise self.error(f"'{self.callee}' does not reference a valid LLVM function")
            type = function.function_type
            self.require(self.var_callee_type is (type if type.is_vararg else None), "has a wrong or no vararg(...)")
            self._check_against(type)

    def _check_against(self, type: FunctionType) -> None:
        given = types_of(self.passed)
        if given[: len(type.inputs) if type.is_vararg else None] != type.inputs:
            raise self.error(f"passes {list(given)} to a function of type '{type}'")
        if types_of(self.results) != type.results:
            raise self.error(f"expects {list(types_of(self.results))} from a function of type '{type}'")


class CallIntrinsic(Calling, name="llvm.call_intrinsic"):
    """Calls any of LLVM's intrinsics by its name.

    %r = llvm.call_intrinsic "llvm.fabs"(%x) : (f32) -> f32
    """

    intrin = Property(STRING)
    arg_attrs = res_attrs = HINT

    def verify(self) -> None:
        super().verify()
        self.require(self.intrin.startswith("llvm."), "intrinsic name must start with 'llvm.'")


class Return(Operation, name="llvm.return"):
    """Ends a function, and gives its result if it has one.

    llvm.func @same(%x: f32) -> f32 {
      llvm.return %x : f32
    }
    """

    is_terminator = is_pure = True
    arg = OptionalOperand(VALUE)
    format = YIELD

    def verify(self) -> None:
        parent = self.parent_op
        if isinstance(parent, Func | Global):
            wanted = parent.function_type.results if isinstance(parent, Func) else (parent.global_type,)
            if (given := types_of(self.operands)) != wanted:
                raise self.error(f"returns {list(given)}, but @{parent.sym_name} needs {list(wanted)}")


class Unreachable(Operation, name="llvm.unreachable"):
    """Ends a block, with the promise that the program never gets here.

    llvm.func @f() {
      llvm.unreachable
    }
    """

    is_terminator = True
    format = "attrs"


class Br(cf.OneWay, name="llvm.br"):
    """Jumps to another block, with values for its arguments.

    llvm.br ^next(%x : f32)
    ^next(%y: f32):
    """

    dest_operands = Operands(VALUE)
    dest = Successor()
    loop_annotation = HINT


class CondBr(cf.TwoWay, name="llvm.cond_br"):
    """Jumps to the first block if a condition holds, and to the second if not.

    llvm.cond_br %condition, ^yes, ^no
    ^yes:
      llvm.unreachable
    ^no:
    """

    condition = Operand(BOOL)
    true_dest_operands = Operands(VALUE)
    false_dest_operands = Operands(VALUE)
    true_dest = Successor()
    false_dest = Successor()
    branch_weights = Property(I32_ARRAY, default=None)
    loop_annotation = HINT


class Switch(cf.ManyWay, name="llvm.switch"):
    """Jumps to the block whose case equals an integer, or else to the default one.

    llvm.switch %n : i32, ^other [7: ^seven]
    ^other:
      llvm.unreachable
    ^seven:
    """

    value = Operand(SIGNLESS)
    default_operands = Operands(VALUE)
    case_operands = Operands(VALUE)
    case_values = Property(attribute(DenseElements, "a dense vector of integers"), default=None)
    case_operand_segments = Property(I32_ARRAY, default=(), always=True)
    branch_weights = HINT
    default_destination = Successor()
    case_destinations = Successors()

    def verify(self) -> None:
        count = self.case_values.type.size if self.case_values else 0
        self.require(count == len(self.case_destinations), "needs as many case values as case destinations")
        self.require(covers(self.case_operand_segments, self.case_operands), "has wrong 'case_operand_segments'")
        if self.case_values:
            self.require(self.case_values.type.element is self.value.type, "needs case values of its value's type")
            self.require(len(set(self.cases)) == count, "has the same case twice")
