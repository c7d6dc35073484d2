"""Thread-local globals for the JIT, whose code the system's loader never sees, and so gives no such storage.

They are emulated as GCC does it: the address comes from a call, which gives each thread a copy on first use.
"""

from __future__ import annotations

from pyopt.backend.runtime import is_defined, link_runtime
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.dialects.shaped import ALIGNMENT
from pyopt.ir import Block, Builder, i64

GET_ADDRESS = "__emutls_get_address"
CONTROL = llvm.StructType((i64, i64, i64, llvm.ptr))  # size, alignment, a word for libgcc, and the initial value


def emulate_thread_locals(module: Module) -> None:
    """addressof @x  →  call @__emutls_get_address(addressof @x.control)"""
    variables = {op.sym_name: op for op in module.body if isinstance(op, llvm.Global) and op.thread_local}
    if not variables:
        return
    for address in module.walk(llvm.AddressOf):
        if variable := variables.get(address.global_name):
            address.require(is_defined(variable), "cannot reach another library's thread-local global from the JIT")
            address.require(address.enclosing(llvm.Func), "of a thread-local global is not a constant")
            b = Builder(address, address.location)
            control = b(llvm.AddressOf(global_name=_control_name(variable)))
            address.replace_with([b(llvm.Call([control], callee=GET_ADDRESS, output=llvm.ptr))])
    for op in module.walk(llvm.Intrinsic):
        if op.intrinsic_name == "llvm.threadlocal.address":
            op.replace_with(op.operands)
    for variable in filter(is_defined, variables.values()):
        variable.thread_local = False  # it now holds what each thread starts with
        _add_control(variable)
    link_runtime(module, [GET_ADDRESS])


def _control_name(variable: llvm.Global) -> str:
    return f"pyopt.control.{variable.sym_name}"


def _add_control(variable: llvm.Global) -> None:
    b, body = Builder(variable.block, variable.location), Block()
    b.insert(llvm.Global(sym_name=_control_name(variable), global_type=CONTROL, linkage="internal", initializer=body))
    b = b.at(body)
    size = b(llvm.PtrToInt(llvm.gep(b, b(llvm.Zero(res=llvm.ptr)), variable.global_type, [1]), res=i64))
    alignment = llvm.constant(b, max(variable.alignment or 0, ALIGNMENT), i64)
    members = size, alignment, llvm.constant(b, 0, i64), b(llvm.AddressOf(global_name=variable.sym_name))
    control = b(llvm.Poison(res=CONTROL))
    for position, member in enumerate(members):
        control = b(llvm.InsertValue(control, member, position=[position]))
    b.insert(llvm.Return(control))
