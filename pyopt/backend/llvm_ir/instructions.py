"""The LLVM instruction for each op: one function for each family."""

from __future__ import annotations

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

from pyopt.backend.llvm_ir.spelling import aggregate, constant, global_name, mangled, type_name
from pyopt.dialects import llvm
from pyopt.dialects.func import DICTIONARIES
from pyopt.dialects.llvm.arithmetic import SameType
from pyopt.dialects.llvm.intrinsics import Argument
from pyopt.ir import Block, DictionaryAttr, IntegerAttr, Operation, ScalarAttr, Type, Value, i1, i32, types_of
from pyopt.ir.attributes import quote

PARAMETER_KEYWORDS = {"noalias", "nonnull", "noundef", "readonly", "writeonly", "signext", "zeroext", "inreg"}
PARAMETER_KEYWORDS |= {"allocptr", "nest"}


class Names(dict[Value | Block, str]):
    """The text of each value and block of a function. A constant stands for itself, as it is no instruction."""

    def __init__(self, intrinsics: dict[str, str]) -> None:
        self.intrinsics = intrinsics  # the module's declarations, by name
        self.labels: dict[Operation, list[str]] = {}  # where each branch goes

    def typed(self, *values: Value) -> str:
        return ", ".join([f"{type_name(value.type)} {self[value]}" for value in values])


def literal(op: Operation) -> str | None:
    """The text of a constant op."""
    if isinstance(op, llvm.Constant):
        return constant(op.value, op.res.type)
    if isinstance(op, llvm.Filler):
        return "zeroinitializer" if isinstance(op, llvm.Zero) else _mnemonic(op)
    return global_name(op.global_name) if isinstance(op, llvm.AddressOf) else None


_KEYWORDS = {"is_exact": "exact", "weak": "weak", "is_volatile": "volatile"}  # `nneg` and `disjoint` need LLVM 18


def _mnemonic(op: Operation) -> str:
    return op.name.rpartition(".")[2]


def _flags(op: Operation) -> str:
    if not (properties := op.properties):
        return ""
    words = [word for field, word in _KEYWORDS.items() if field in properties]
    words += [properties[f] for f in ("overflow_flags", "fastmath_flags") if properties.get(f, "none") != "none"]
    return "".join(f" {word.replace(',', '')}" for word in words)


def _float_flags(op: Operation) -> str:
    """LLVM takes fast-math flags on a call or a select only if that gives floats."""
    return _flags(op) if op.results and llvm.types.FLOATS.accepts(op.result.type) else ""


def alignment(op: Any) -> str:
    return f", align {op.alignment}" if op.alignment else ""


def parameter_attributes(dictionaries: tuple[DictionaryAttr, ...] | None, position: int) -> str:
    words = []
    for key, value in dictionaries[position].entries if dictionaries else ():
        name = key.removeprefix("llvm.")
        if name in PARAMETER_KEYWORDS:
            words.append(name)
        elif name in ("align", "dereferenceable") and isinstance(value, IntegerAttr):
            words.append(f"{name}({value.value})")
        elif name in ("byval", "byref", "inalloca", "sret") and isinstance(value, Type) and llvm.is_compatible(value):
            words.append(f"{name}({type_name(value)})")
    return " ".join(words)


@singledispatch
def instruction(op: Operation, names: Names) -> str:
    """What follows the `=`. By default, the op's name and its typed operands."""
    return f"{_mnemonic(op)} {names.typed(*op.operands)}".rstrip()


@instruction.register
def _arithmetic(op: SameType, names: Names) -> str:
    return f"{_mnemonic(op)}{_flags(op)} {type_name(op.result.type)} {', '.join([names[v] for v in op.operands])}"


@instruction.register
def _compare(op: llvm.Comparison, names: Names) -> str:
    return f"{_mnemonic(op)}{_flags(op)} {op.predicate.lstrip('_')} {names.typed(op.lhs)}, {names[op.rhs]}"


@instruction.register
def _select(op: llvm.Select, names: Names) -> str:
    return f"select{_float_flags(op)} {names.typed(*op.operands)}"


@instruction.register
def _cast(op: llvm.Cast, names: Names) -> str:
    return f"{_mnemonic(op)} {names.typed(op.arg)} to {type_name(op.res.type)}"


@instruction.register
def _member(op: llvm.ExtractValue | llvm.InsertValue, names: Names) -> str:
    return f"{_mnemonic(op)} {names.typed(*op.operands)}, {', '.join(map(str, op.position))}"


@instruction.register
def _shuffle(op: llvm.ShuffleVector, names: Names) -> str:
    type = op.res.type.replace(element=i32)
    lanes = [f"i32 {'poison' if lane < 0 else lane}" for lane in op.mask]
    mask = aggregate(type, lanes) if any(op.mask) else "zeroinitializer"
    return f"shufflevector {names.typed(op.v1, op.v2)}, {type_name(type)} {mask}"


@instruction.register
def _alloca(op: llvm.Alloca, names: Names) -> str:
    space = f", addrspace({op.res.type.address_space})" if op.res.type.address_space else ""
    keyword = " inalloca" if op.inalloca else ""
    return f"alloca{keyword} {type_name(op.elem_type)}, {names.typed(op.array_size)}{alignment(op)}{space}"


@instruction.register
def _gep(op: llvm.GEP, names: Names) -> str:
    flag = " inbounds" if "inbounds" in op.no_wrap_flags else ""
    return f"getelementptr{flag} {gep_operands(op, names)}"


def gep_operands(op: llvm.GEP, names: Names) -> str:
    indices = [f"i32 {index}" if isinstance(index, int) else names.typed(index) for index in op.indices]
    return ", ".join([type_name(op.elem_type), names.typed(op.base), *indices])


@instruction.register
def _access(op: llvm.Load | llvm.Store, names: Names) -> str:
    atomic, ordering = ("", "") if op.ordering == "not_atomic" else (" atomic", f" {op.ordering}")
    loaded = f"{type_name(op.res.type)}, " if isinstance(op, llvm.Load) else ""
    hint = ", !nontemporal !{i32 1}" if op.nontemporal else ""
    return f"{_mnemonic(op)}{atomic}{_flags(op)} {loaded}{names.typed(*op.operands)}{ordering}{alignment(op)}{hint}"


@instruction.register
def _atomic_update(op: llvm.AtomicRMW, names: Names) -> str:
    return f"atomicrmw{_flags(op)} {op.bin_op.lstrip('_')} {names.typed(*op.operands)} {op.ordering}{alignment(op)}"


@instruction.register
def _compare_exchange(op: llvm.AtomicCmpXchg, names: Names) -> str:
    orderings = f"{op.success_ordering} {op.failure_ordering}"
    return f"cmpxchg{_flags(op)} {names.typed(*op.operands)} {orderings}{alignment(op)}"


@instruction.register
def _return(op: llvm.Return, names: Names) -> str:
    return f"ret {names.typed(*op.operands) or 'void'}"


@instruction.register
def _branch(op: llvm.Br | llvm.CondBr, names: Names) -> str:
    condition = [names.typed(op.condition)] if isinstance(op, llvm.CondBr) else []
    return f"br {', '.join(condition + [f'label {label}' for label in names.labels[op]])}"


@instruction.register
def _switch(op: llvm.Switch, names: Names) -> str:
    default, *labels = names.labels[op]
    cases = "".join(f"\n    {type_name(op.value.type)} {n}, label {to}" for n, to in zip(op.cases, labels, strict=True))
    return f"switch {names.typed(op.value)}, label {default} [{cases}\n  ]"


@instruction.register
def _call(op: llvm.Call, names: Names) -> str:
    tail = "" if op.tail_call_kind == "none" else f"{op.tail_call_kind} "
    convention = "" if op.calling_convention == "ccc" else f" {op.calling_convention}"
    type = type_name(op.var_callee_type or _result_type(op))
    callee = names[op.arguments[0]] if op.callee is None else global_name(op.callee)
    dictionaries = DICTIONARIES.decode(op.arg_attrs)
    op.require(not dictionaries or len(dictionaries) == len(op.passed), "needs one of 'arg_attrs' for each argument")
    if op.results and (of_result := parameter_attributes(DICTIONARIES.decode(op.res_attrs), 0)):
        type = f"{of_result} {type}"
    passed = [_passed(value, parameter_attributes(dictionaries, at), names) for at, value in enumerate(op.passed)]
    call = f"{tail}call{_float_flags(op)}{convention} {type} {callee}({', '.join(passed)})"
    return call + (" noinline" if op.no_inline else "") + (" convergent" if op.convergent else "")


def _passed(value: Value, attributes: str, names: Names) -> str:
    """C reads all eight bits of a bool, where LLVM would define only the lowest."""
    if value.type is i1 and not attributes:
        attributes = "zeroext"
    return f"{type_name(value.type)} {attributes} {names[value]}" if attributes else names.typed(value)


def _result_type(op: Operation) -> Type:
    return op.result.type if op.results else llvm.void


@instruction.register
def _named_intrinsic(op: llvm.CallIntrinsic, names: Names) -> str:
    """Only LLVM knows which types belong in the name. It mends the suffix, so each overload just needs its own."""
    name, plain = op.intrin, _declaration(op, op.intrin, op.arguments)
    if names.intrinsics.get(name, plain) != plain:
        name = ".".join([name, *map(mangled, types_of(op.results + op.operands))])
    return _call_intrinsic(op, name, op.arguments, names)


def _intrinsic(op: llvm.Intrinsic, names: Names) -> str:
    name = ".".join([op.intrinsic_name, *map(mangled, op.overloaded_types())])
    call = _call_intrinsic(op, name, op.call_arguments(), names)
    if isinstance(op, llvm.Assume) and (bundles := op.bundles(op.op_bundle_operands)):
        return f"{call} [ {', '.join(f'{quote(tag)}({names.typed(*values)})' for tag, values in bundles)} ]"
    return call


def instruction_for(op: Operation, names: Names) -> str:
    """An intrinsic may belong to another family too, such as the casts."""
    return _intrinsic(op, names) if isinstance(op, llvm.Intrinsic) else instruction(op, names)


def _call_intrinsic(op: Operation, name: str, arguments: Sequence[Argument], names: Names) -> str:
    names.intrinsics.setdefault(name, _declaration(op, name, arguments))
    passed = ", ".join(f"{_argument_type(argument)} {_argument(argument, names)}" for argument in arguments)
    return f"call{_float_flags(op)} {type_name(_result_type(op))} {global_name(name)}({passed})"


def _declaration(op: Operation, name: str, arguments: Sequence[Argument]) -> str:
    return f"declare {type_name(_result_type(op))} {global_name(name)}({', '.join(map(_argument_type, arguments))})"


def _argument_type(argument: Argument) -> str:
    if isinstance(argument, str):
        return "metadata"
    return type_name(argument if isinstance(argument, Type) else argument.type)


def _argument(argument: Argument, names: Names) -> str:
    match argument:
        case Value():
            return names[argument]
        case ScalarAttr():
            return constant(argument, argument.type)
        case str():
            return f"!{quote(argument)}"
    return "poison"
