"""Bufferization: gives every tensor a place in a buffer, so that ops on tensors become ops on memrefs.

One walk over the program does it all. An op that updates a tensor writes into that tensor's buffer, unless a read
that is still to come needs what is there; then it gets a new buffer. Each buffer belongs to the block that made it,
which frees it after its last use or hands it over through its terminator. So ownership is static, and costs nothing
at run time.

Read the first four in this order:

    liveness.py       which operands an op reads, and until when each tensor must stay intact
    places.py         where each tensor is, which writes conflict with later reads, and when buffers are freed
    walk.py           the walk and its decisions: in place or not, hand over or copy
    ops.py            the memref form of each op without control flow
    control.py        the same for loops and branches
    functions.py      the same for functions and calls
    memrefs.py        allocating, copying and casting memrefs

These run before the walk:

    prepare.py        rewrites tensor ops into the few that the walk knows
    pointers.py       turns tensors of pointers into tensors of addresses
    temporaries.py    computes temporaries right where they end up
    empty_tensors.py  -eliminate-empty-tensors, MLIR's separate pass for that
"""

from __future__ import annotations

from typing import Annotated, Literal

from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir.types import DialectType
from pyopt.transforms.bufferize import control, functions, ops
from pyopt.transforms.bufferize.memrefs import TENSOR_TYPES, touches_tensors
from pyopt.transforms.bufferize.prepare import prepare
from pyopt.transforms.bufferize.walk import Bufferizer, Options

Layout = Literal["identity-layout-map", "fully-dynamic-layout-map", "infer-layout-map"]


def bufferize(
    module: Module,
    *,
    bufferize_function_boundaries: Annotated[bool, "also turn the tensors in signatures into memrefs"] = False,
    function_boundary_type_conversion: Annotated[Layout, "the layout of arguments"] = "identity-layout-map",
    unknown_type_conversion: Annotated[Layout, "the layout of tensors that stay tensors"] = "identity-layout-map",
    allow_unknown_ops: Annotated[bool, "leave unknown ops on tensors, rather than refuse them"] = False,
    copy_before_write: Annotated[bool, "never update a tensor in place"] = False,
    allow_return_allocs_from_loops: Annotated[bool, "accepted as in mlir-opt; it is always allowed"] = True,
) -> None:
    """Turn tensors into buffers, in place wherever that is safe, and free every temporary.

    A function writes to a tensor argument only if that has bufferization.writable = true, and
    bufferization.buffer_layout sets an argument's layout. An external function is taken to write to its arguments, but
    for those with bufferization.access = "read" or "none". Each tensor that a function returns is a contiguous buffer
    of its own, which the caller frees. Without bufferize-function-boundaries, signatures keep their tensors, bridged by
    to_buffer and to_tensor. As in mlir-opt, infer-layout-map allows an argument any strides.
    """
    if not any(map(touches_tensors, module.walk())):
        return
    options = Options(
        converts_signatures=bufferize_function_boundaries,
        strided_arguments=function_boundary_type_conversion != "identity-layout-map",
        strided_bridges=unknown_type_conversion != "identity-layout-map",
        allows_unknown_ops=allow_unknown_ops,
        always_copies=copy_before_write,
    )
    prepare(module)
    if _has_tensors_of_dialect_types(module):
        from pyopt.transforms.bufferize.pointers import store_pointers_as_addresses  # it loads the llvm dialect

        store_pointers_as_addresses(module)
    if options.converts_signatures:
        functions.convert_signatures(module, options)
    Bufferizer(module, ops.RULES + control.RULES + functions.RULES, options).run()
    if options.converts_signatures:
        for function in module.walk(func.Func):
            functions.forget_buffer_attributes(function)


def _has_tensors_of_dialect_types(module: Module) -> bool:
    types = {value.type for op in module.walk() for value in op.results}
    types.update(type for op in module.walk(func.Func) for type in op.signature.inputs + op.signature.results)
    return any(isinstance(type, TENSOR_TYPES) and isinstance(type.element, DialectType) for type in types)
