"""Functions, calls and returns, and the wrappers through which C and lowered code call each other."""

from __future__ import annotations

from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.conventions import BARE_POINTER, BY_POINTER, EXPANDED, Expanded
from pyopt.conversions.to_llvm.types import has_llvm_type, is_memref
from pyopt.dialects import func, llvm
from pyopt.ir import (
    Attribute,
    Block,
    DictionaryAttr,
    FunctionType,
    IntegerType,
    Operation,
    Region,
    Type,
    UnitAttr,
    Value,
    types_of,
)
from pyopt.ir.codecs import BOOL
from pyopt.rewrite import Outcome, Rules

RULES = Rules()
C_INTERFACE, C_PREFIX = "llvm.emit_c_interface", "_mlir_ciface_"
DESCRIPTORS_BY_POINTER = "pyopt.descriptors_by_pointer"  # marks the kernels of -convert-linalg-to-library-calls
NO_ATTRIBUTES = DictionaryAttr(())


def _convention(b: Lowering, function: Operation | None) -> Expanded:
    attributes = function.attributes if function else {}
    if DESCRIPTORS_BY_POINTER in attributes:
        return BY_POINTER
    return BARE_POINTER if b.options.bare_pointers or "llvm.bareptr" in attributes else EXPANDED


def _is_vararg(function: Operation | None) -> bool:
    """Whether it has `func.varargs`, lowered or not."""
    if isinstance(function, llvm.Func):
        return function.function_type.is_vararg
    return function is not None and bool(BOOL.decode(function.attributes.get("func.varargs")))


@RULES.on(func.Func)
def lower_function(op: func.Func, b: Lowering) -> Outcome:
    """func.func @f(%m: memref<?xf32>)  →  llvm.func @f(%allocated, %aligned, %offset, %size, %stride)"""
    signature, convention = op.signature, _convention(b, op)
    if not has_llvm_type(signature):
        return None
    function = llvm.Func(
        sym_name=op.sym_name,
        sym_visibility=op.sym_visibility,
        function_type=convention.function_type(signature, _is_vararg(op)),
        arg_attrs=_argument_attributes(op, convention),
        res_attrs=op.res_attrs if len(signature.results) == 1 and not is_memref(signature.results[0]) else None,
        no_inline=op.no_inline,
        region=Region(op.region.take_blocks()),
    )
    function.location = op.location
    function.absorb({"linkage" if key == "llvm.linkage" else key: value for key, value in op.attributes.items()})
    function.attributes.pop("func.varargs", None)
    calls.replace_symbol(b, op, function)
    if not function.is_declaration:
        _receive_arguments(b, function, convention)
    if C_INTERFACE in op.attributes and convention is EXPANDED:
        (_forward_to_c if function.is_declaration else _expose_to_c)(b, function, signature)
    return []


def _argument_attributes(op: func.Func, convention: Expanded) -> list[DictionaryAttr] | None:
    """The attributes of the lowered arguments. Those of a memref go to the pointers among its fields."""
    spread = []
    for type, attributes in zip(op.signature.inputs, op.arg_attrs or (), strict=False):
        for part in convention.parameters(type):
            applies = not is_memref(type) or (part is llvm.ptr and convention is not BY_POINTER)
            spread.append(attributes if applies else NO_ATTRIBUTES)
    return spread or None


def _receive_arguments(b: Lowering, function: llvm.Func, convention: Expanded) -> None:
    entry, old = function.body, function.body.arguments
    entry.arguments = [Value(type, entry) for type in function.function_type.inputs]
    received = convention.receive_arguments(b.at_start(entry), entry.arguments, types_of(old))
    for argument, value in zip(old, received, strict=True):
        argument.replace_uses(value)
        value.hint = argument.hint


def _c_function(b: Lowering, function: llvm.Func, signature: FunctionType) -> llvm.Func:
    """Declare _mlir_ciface_f. If the result is a struct, it is written through a pointer that is the first argument."""
    name, type = C_PREFIX + function.sym_name, BY_POINTER.function_type(signature)
    if isinstance(type.result, llvm.StructType):
        type = llvm.FunctionType(llvm.void, (llvm.ptr, *type.inputs))
    if other := b.symbols.lookup(function, name):
        raise function.error(f"needs the name '{name}' for its C interface").with_note("it is taken", other.location)
    c_function = llvm.Func(sym_name=name, function_type=type)
    calls.add_symbol(b, c_function)
    return c_function


def _call(b: Lowering, name: str | None, type: llvm.FunctionType, arguments: list[Value]) -> llvm.Call:
    result, variadic = next(iter(type.results), None), type if type.is_vararg else None
    return b.insert(llvm.Call(arguments, callee=name, output=result, var_callee_type=variadic))


def _start_body(b: Lowering, function: llvm.Func) -> tuple[Lowering, list[Value]]:
    entry = function.region.insert(Block(function.function_type.inputs))
    return b.at(entry), entry.arguments


def _expose_to_c(b: Lowering, function: llvm.Func, signature: FunctionType) -> None:
    """Define _mlir_ciface_f, which calls f."""
    b, parameters = _start_body(b, _c_function(b, function, signature))
    returns_struct = isinstance(function.function_type.result, llvm.StructType)
    passed = parameters[1:] if returns_struct else parameters
    arguments = list(BY_POINTER.receive_arguments(b, passed, signature.inputs))
    result = _call(b, function.sym_name, function.function_type, EXPANDED.pass_arguments(b, arguments)).output
    if returns_struct:
        b.insert(llvm.Store(result, parameters[0]))
    b.insert(llvm.Return(None if returns_struct else result))


def _extension(type: Type) -> dict[str, Attribute]:
    """The attribute that widens an i8 or an i16 to an int, as C expects, with the sign that our header gives it."""
    if not isinstance(type, IntegerType) or type.width not in (8, 16):
        return {}
    return {"llvm.zeroext" if type.sign == "u" else "llvm.signext": UnitAttr()}


def _forward_to_c(b: Lowering, function: llvm.Func, signature: FunctionType) -> None:
    """Give the declared f a body, which calls _mlir_ciface_f."""
    c_function, result_type = _c_function(b, function, signature), function.function_type.result
    function.linkage = "private"
    skipped = len(c_function.function_type.inputs) - len(signature.inputs)  # where the results go
    if any(extensions := [_extension(type) for type in signature.inputs]):
        c_function.arg_attrs = tuple(map(DictionaryAttr.of, [{}] * skipped + extensions))
    b, parameters = _start_body(b, function)
    arguments = BY_POINTER.pass_arguments(b, list(EXPANDED.receive_arguments(b, parameters, signature.inputs)))
    if isinstance(result_type, llvm.StructType):
        slot = b.stack_slot(result_type)
        _call(b, c_function.sym_name, c_function.function_type, [slot, *arguments])
        b.insert(llvm.Return(b(llvm.Load(slot, res=result_type))))
    else:
        b.insert(llvm.Return(_call(b, c_function.sym_name, c_function.function_type, arguments).output))


@RULES.on(func.Return)
def lower_return(op: func.Return, b: Lowering) -> Outcome:
    """return a, b  →  llvm.return {a, b}"""
    if not isinstance(op.parent_op, llvm.Func):
        return None
    return b.insert(llvm.Return(_convention(b, op.parent_op).give_results(b, op.values)))


@RULES.on(func.Call, func.CallIndirect)
def lower_call(op: func.Call | func.CallIndirect, b: Lowering) -> Outcome:
    """call @f(m)  →  llvm.call @f(the fields of m)"""
    if isinstance(op, func.Call):
        name, pointer, callee = op.callee, [], b.symbols.lookup(op, op.callee)
    else:
        name, pointer, callee = None, [b.lowered(op.callee)], None
    convention = _convention(b, callee)
    type = convention.function_type(FunctionType(types_of(op.arguments), types_of(op.outputs)), _is_vararg(callee))
    call = _call(b, name, type, pointer + convention.pass_arguments(b, op.arguments))
    if isinstance(callee, llvm.Func):
        call.calling_convention = callee.calling_convention
    elif callee and "CConv" in callee.attributes:
        call.absorb({"CConv": callee.attributes["CConv"]})
    call.no_inline = isinstance(op, func.Call) and op.no_inline
    return convention.take_results(b, call.results, op.outputs)


@RULES.on(func.Constant)
def lower_function_constant(op: func.Constant, b: Lowering) -> Outcome:
    """constant @f  →  llvm.mlir.addressof @f"""
    function = b.symbols.lookup(op, op.value)
    op.require(
        _convention(b, function) is _convention(b, None) and not _is_vararg(function),
        "cannot take the address of a function that has a calling convention of its own",
    )
    return b(llvm.AddressOf(global_name=op.value))
