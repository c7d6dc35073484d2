"""Functions and calls. A tensor argument is lent to the callee, and a tensor result is handed over to the caller.

Attributes on an argument change that: `bufferization.buffer_layout` gives its memref's layout, and
`bufferization.writable` lets the function reuse its buffer. A function that is only declared may write to any
argument, unless `bufferization.access` says that it does not.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import func, memref, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import (
    AffineMap,
    Attribute,
    Block,
    DictionaryAttr,
    Error,
    FunctionType,
    MemRefType,
    Operation,
    StridedLayout,
    Symbols,
    TensorType,
    Value,
)
from pyopt.ir.codecs import BOOL, STRING
from pyopt.rewrite import Rules
from pyopt.transforms.bufferize import memrefs
from pyopt.transforms.bufferize.control import hand_over_operands
from pyopt.transforms.bufferize.memrefs import TENSOR_TYPES, buffer_type, is_tensor
from pyopt.transforms.bufferize.places import Place
from pyopt.transforms.bufferize.walk import Bufferizer, Options

RULES = Rules()
WRITABLE, LAYOUT, ACCESS = "bufferization.writable", "bufferization.buffer_layout", "bufferization.access"


def _attribute(function: func.Function, position: int, name: str) -> Attribute | None:
    return dict(function.arg_attrs[position].entries).get(name) if function.arg_attrs else None


def may_write(function: func.Function, position: int) -> bool:
    """Whether the function may write to the buffer of that tensor argument."""
    if not function.is_declaration:
        return bool(BOOL.decode(_attribute(function, position, WRITABLE)))
    if access := STRING.decode(_attribute(function, position, ACCESS)):
        return access not in ("read", "none")
    return not function.only_reads_arguments


def forget_buffer_attributes(function: func.Function) -> None:
    """Remove `writable` and `buffer_layout`, so that tensor arguments get the default, read-only buffers."""
    if function.arg_attrs:
        kept = [{k: v for k, v in each.entries if k not in (WRITABLE, LAYOUT)} for each in function.arg_attrs]
        function.arg_attrs = tuple(map(DictionaryAttr.of, kept)) if any(kept) else None


# Signatures.


def _converted(type: Any, options: Options, is_argument: bool = False) -> Any:
    if isinstance(type, FunctionType):
        inputs = tuple(_converted(input, options, is_argument=True) for input in type.inputs)
        return FunctionType(inputs, tuple(_converted(result, options) for result in type.results))
    return buffer_type(type, is_argument and options.strided_arguments) if isinstance(type, TENSOR_TYPES) else type


def _argument_type(function: func.Func, position: int, options: Options) -> Any:
    type, layout = function.signature.inputs[position], _attribute(function, position, LAYOUT)
    if layout is None or not isinstance(type, TensorType):
        return _converted(type, options, is_argument=True)
    if not isinstance(layout, AffineMap | StridedLayout):
        raise function.error(f"needs an affine map or strides as the {LAYOUT} of argument #{position}")
    is_identity = isinstance(layout, AffineMap) and layout is AffineMap.identity(type.rank)
    try:
        return MemRefType(type.shape, type.element, None if is_identity else layout)
    except Error as error:
        raise error.at(function.location) from None


def convert_signatures(module: Module, options: Options) -> None:
    """Replace tensors by memrefs in the types of functions, and of the values that refer to functions."""
    for op in module.walk():
        if isinstance(op, func.Func):
            inputs = tuple(_argument_type(op, position, options) for position in range(len(op.signature.inputs)))
            op.function_type = _converted(op.function_type, options).replace(inputs=inputs)
        arguments = (argument for region in op.regions for block in region.blocks for argument in block.arguments)
        for value in (*op.results, *arguments):
            if isinstance(value.type, FunctionType):
                value.type = _converted(value.type, options)
    symbols = Symbols()
    for reference in module.walk(func.Constant):
        if _function(reference, reference.value, symbols).signature is not reference.result.type:
            raise reference.error(f"cannot be bufferized: a call through it would not follow the function's {LAYOUT}")


def _function(user: Operation, name: str, symbols: Symbols) -> func.Func:
    function = symbols.lookup(user, name)
    assert isinstance(function, func.Func)
    return function


# The callee's side.


@RULES.on(func.Func)
def borrow_arguments(op: func.Func, state: Bufferizer) -> None:
    def assign_arguments(block: Block) -> None:
        if block is not op.body:
            state.own_arguments(block)
        elif not state.options.converts_signatures:
            state.bridge_arguments(block)
        else:
            for position, argument in enumerate(block.arguments):
                if is_tensor(argument):
                    state.assign(argument, _receive(op, position, state))

    state.visit_regions(op, assign_arguments)


def _receive(function: func.Func, position: int, state: Bufferizer) -> Place:
    """The place of a tensor argument. A buffer without strides cannot be sliced, so such a one is copied."""
    block = function.body
    buffer = state.retype(block.arguments, position, function.signature.inputs[position])
    if not isinstance(buffer.type, MemRefType) or buffer.type.strided:
        return state.borrow(buffer, block, writable=may_write(function, position))
    first = next(op for op in block if op in state.timeline.start)
    b = state.b.at(first)
    place = state.own(memrefs.allocate_like(b, buffer), block)
    state.keep_until(place.buffer, first)
    memrefs.copy(b, buffer, place.memref)
    return place


@RULES.on(func.Return)
def return_buffers(op: func.Return, state: Bufferizer) -> None:
    if state.options.converts_signatures:
        hand_over_operands(op, state)
    else:
        state.bridge(op)


# The caller's side.


@RULES.on(func.Call, func.CallIndirect)
def call(op: func.Call | func.CallIndirect, state: Bufferizer) -> None:
    if not state.options.converts_signatures:
        state.bridge(op)
        return
    callees = _possible_callees(op, state)
    signature = callees[0].signature if isinstance(op, func.Call) else op.callee.type
    first = len(op.operands) - len(op.arguments)
    arguments = list(op.arguments)
    for position, (value, type) in enumerate(zip(op.arguments, signature.inputs, strict=True)):
        if is_tensor(value):
            is_written = any(may_write(callee, position) for callee in callees)
            arguments[position] = state.cast(_lend(op, first + position, type, is_written, state), type)
    op.arguments = arguments
    state.own_all(op.results, op.block)


def _possible_callees(op: func.Call | func.CallIndirect, state: Bufferizer) -> Sequence[func.Func]:
    """An indirect call may reach any function of its type whose address is taken."""
    if isinstance(op, func.Call):
        return [_function(op, op.callee, state.symbols)]
    references = [reference for reference in state.root.walk(func.Constant) if reference.result.type is op.callee.type]
    return [_function(reference, reference.value, state.symbols) for reference in references]


def _lend(op: Operation, position: int, type: Any, is_written: bool, state: Bufferizer) -> Place:
    """A place that holds that operand, has the layout of `type`, and may be overwritten if it has to be."""
    value = op.operands[position]
    if memrefs.always_casts(state.place(value).memref.type, type):
        place = state.write(op, position) if is_written else state.place(value)
        if memrefs.always_casts(place.memref.type, type):
            return place
    if memrefs.always_casts(buffer_type(value.type), type):
        return state.duplicate(value, op)
    source = state.read(value)
    place = state.own(_allocate_with_layout(op, source, type, state), op.block)
    state.keep_until(place.buffer, op)
    memrefs.copy(state.b, source, place.memref)
    return place


def _allocate_with_layout(op: Operation, model: Value, type: MemRefType, state: Bufferizer) -> Value:
    layout = type.layout
    if isinstance(layout, StridedLayout):
        is_dynamic = None in (layout.offset, *layout.strides)
    else:
        is_dynamic = bool(layout and layout.num_symbols)
    if is_dynamic:
        raise op.error(f"cannot be bufferized: a copy of its operand would not have the layout of '{type}'")
    sizes = [state.b.index(shaped.dim(state.b, model, dim)) for dim, extent in enumerate(type.shape) if extent is None]
    return state.b(memref.Alloc(sizes, result=type, alignment=shaped.ALIGNMENT))
