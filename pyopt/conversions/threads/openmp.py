"""Outlines a range of work, and has a team of threads share it through GOMP_parallel, which libomp has too.

    func @f.range(begin, end, captures...)    the work itself
    func @f.worker(context)                   loads the captures, and calls @f.range on this thread's share
    in @f                                     stores the captures on its own stack, and starts the team

The captures keep their types, so the static shapes and strides of memrefs stay known.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from pyopt.conversions.threads.ranges import share_start
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import is_memref
from pyopt.dialects import arith, func, llvm, memref, scf
from pyopt.dialects.builtin import UnrealizedConversionCast
from pyopt.dialects.llvm.attributes import LINKAGE
from pyopt.ir import (
    Block,
    Builder,
    DictionaryAttr,
    FunctionType,
    Operation,
    Type,
    UnitAttr,
    Value,
    as_int,
    i32,
    index,
    types_of,
)
from pyopt.target.threads import thread_limit

RangeBuilder = Callable[[Builder, Value, Value], object]  # builds the code for the items from `begin` up to `end`


def run_on_threads(b: Lowering, count: Value, work: RangeBuilder) -> None:
    """Do the items from 0 up to `count`. The runtime is not asked when there is nothing to share."""
    task, captures = _outline(b, work)
    if as_int(count) is None:
        choice = scf.if_then(b, b(arith.CmpI(count, b.index(1), predicate="sgt")), with_else=True)
        assert choice.else_block is not None
        alone = b.at(choice.else_block.terminator)
        alone.insert(func.Call([alone.index(0), count, *captures], callee=task.sym_name))
        b = b.at(choice.then_block.terminator)
    shared = [count, *captures]
    struct = llvm.StructType(tuple(b.lowered_types(shared)))
    worker = _worker(b, task, struct, types_of(shared))
    context = b.at_start(_host(b).body).stack_slot(struct)
    for number, value in enumerate(shared):
        b.insert(llvm.Store(b.lowered(value), llvm.gep(b, context, struct, [0, number], "inbounds")))
    address, no_flags = b(func.Constant(value=worker.sym_name, result=worker.signature)), b.constant(0, i32)
    calls.call(b, "GOMP_parallel", [address, context, _team_size(b), no_flags])


def _team_size(b: Lowering) -> Value:
    """How many threads to ask for. 0 lets the OpenMP runtime choose."""
    if (limit := thread_limit(_host(b))) is None:
        return b.constant(0, i32)
    return b(arith.MinSI(calls.compute(b, "omp_get_max_threads", [], i32), b.constant(limit, i32)))


def _host(b: Builder) -> func.Function:
    assert isinstance(b.place, Operation)
    function = b.place.enclosing(func.Function)
    assert function is not None
    return function


def _new_function(b: Lowering, role: str, inputs: Sequence[Type]) -> func.Func:
    name, signature = b.symbols.fresh_name(_host(b), f"{_host(b).sym_name}.{role}"), FunctionType(tuple(inputs), ())
    function = func.Func(sym_name=name, sym_visibility="private", function_type=signature, region=Block(inputs))
    function.attributes["llvm.linkage"] = LINKAGE.encode("internal")
    calls.add_symbol(b, function)
    b.at(function.body).insert(func.Return())
    return function


def _outline(b: Lowering, work: RangeBuilder) -> tuple[func.Func, list[Value]]:
    """A function of the range and of the values that the work needs from outside, and those values."""
    task = _new_function(b, "range", [index, index])
    begin, end = task.body.arguments
    work(Builder(task.body.terminator, b.location), begin, end)
    mapping, captures = {}, []
    for value in task.captured_values():
        if isinstance(op := value.owner, Operation) and op.is_pure and not (op.operands or op.regions):
            mapping[value] = b.at_start(task.body).insert(op.clone()).results[value.position]  # a constant
        else:
            mapping[value] = task.body.add_argument(value.type)
            captures.append(value)
    for op in task.walk():
        op.set_operands([mapping.get(operand, operand) for operand in op.operands])
    task.function_type = FunctionType(types_of(task.body.arguments), ())
    task.no_inline = True  # it may be called from two places, and one copy is enough to compile
    if distinct := _distinct_buffers(task, captures):
        promises = ({"llvm.noalias": UnitAttr()} if value in distinct else {} for value in (begin, end, *captures))
        task.arg_attrs = tuple(map(DictionaryAttr.of, promises))
    return task, captures


def _distinct_buffers(task: func.Func, captures: Sequence[Value]) -> set[Value]:
    """The captured buffers that alias no other. LLVM could see that before outlining, and now needs noalias."""
    if any(map(_finds_unknown_memory, task.walk())):
        return set()
    roots = {value: _root(value) for value in captures if is_memref(value.type)}
    if not all(map(_is_whole_object, roots.values())):
        return set()
    views = Counter(roots.values())
    return {value for value, root in roots.items() if isinstance(root.owner, memref.Allocation) and views[root] == 1}


def _root(buffer: Value) -> Value:
    while isinstance(buffer.owner, memref.ViewLike):
        buffer = buffer.owner.viewed
    return buffer


def _is_whole_object(buffer: Value) -> bool:
    """Whether it surely is no alias of another allocation of this function."""
    if isinstance(block := buffer.owner, Block):
        return isinstance(function := block.parent_op, func.Function) and block is function.body
    return isinstance(buffer.owner, memref.Allocation | memref.GetGlobal)


def _finds_unknown_memory(op: Operation) -> bool:
    if isinstance(op, memref.Load):
        return is_memref(op.result.type)
    if op.dialect == "llvm":
        return not op.is_pure
    return isinstance(op, func.Call | func.CallIndirect | UnrealizedConversionCast)


def _worker(b: Lowering, task: func.Func, struct: llvm.StructType, types: Sequence[Type]) -> func.Func:
    worker = _new_function(b, "worker", [llvm.ptr])
    b, (context,) = b.at(worker.body.terminator), worker.body.arguments

    def load(number: int, type: Type) -> Value:
        address = llvm.gep(b, context, struct, [0, number], "inbounds")
        return b.bridge(b(llvm.Load(address, res=struct.members[number])), type)

    count, *captures = (load(number, type) for number, type in enumerate(types))
    thread, threads = (
        arith.convert(b, calls.compute(b, name, [], i32), index)
        for name in ("omp_get_thread_num", "omp_get_num_threads")
    )
    bounds = [share_start(b, count, threads, part) for part in (thread, b(arith.AddI(thread, b.index(1))))]
    b.insert(func.Call([*bounds, *captures], callee=task.sym_name))
    return worker
