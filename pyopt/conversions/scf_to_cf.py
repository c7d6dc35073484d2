"""Lowers structured control flow to branches between blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum

from pyopt.dialects import arith, cf, func, llvm, memref, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Index, Operation, Region, Value, as_int, i64, index, types_of
from pyopt.ir.constraints import FLOAT, INDEX, INTEGER, VECTOR
from pyopt.ir.interfaces.effects import escapes_through
from pyopt.transforms.utils.blocks import Flattener

MAX_HOISTED = 4096  # elements in an alloca that may stay on the stack for its whole function
PLAIN_DATA = INDEX | INTEGER | FLOAT | VECTOR
Iteration = Callable[[list[Value], list[Value]], list[Value]]  # from variables and carried values to the next ones


def scf_to_cf(module: Module) -> None:
    """Lower the scf dialect to branches. Parallel loops become serial ones.

    A memref.alloca in a loop does not grow the stack with each iteration, unless its buffer outlives the iteration.
    """
    for function in module.walk(func.Function):
        if any(op.dialect == "scf" or isinstance(op, memref.AllocaScope) for op in function.walk()):
            _ScfFlattener(function.region).run()
    for op in module.walk():
        holder = op.parent_op
        if op.dialect == "scf" and op.regions and holder and holder.dialect != "scf":
            if isinstance(op, scf.Forall) and op.shared_outs:
                op.warn("is left as it is, because it has shared_outs: run -one-shot-bufferize first")
            else:
                op.warn(f"is left as it is, because '{holder.name}' cannot hold branches: lower that first")


class Stack(IntEnum):
    """What the allocas of a body have put on the stack: ESCAPING if a buffer may outlive the body."""

    NOTHING, TEMPORARIES, ESCAPING = range(3)


class _ScfFlattener(Flattener):
    def __init__(self, region: Region) -> None:
        super().__init__(region)
        self.stack = Stack.NOTHING

    def open_up(self, op: Operation) -> Sequence[Value] | None:
        match op:
            case memref.Alloca():
                return self.alloca(op)
            case _ if not op.regions:
                return None
            case scf.For():
                return self.nest(op.ranges, op.init_args, lambda ivs, args: self.scope(op.body, ivs + args), op)
            case scf.Forall() if not op.shared_outs:
                return self.nest(op.ranges, [], lambda ivs, _: self.scope(op.body, ivs), op)
            case scf.Parallel():
                return self.nest(op.ranges, op.init_vals, lambda ivs, sums: self.reduce(op, ivs, sums), op)
            case scf.While():
                return self.while_loop(op)
            case scf.If() | scf.IndexSwitch():
                return self.choice(op)
            case scf.ExecuteRegion():
                return self.execute(op)
            case memref.AllocaScope():
                return self.scope(op.body, [])
        return None

    def body(self, block: Block, arguments: Sequence[Value] = ()) -> list[Value]:
        """Emit the block's ops, and give its terminator's operands."""
        for argument, value in zip(block.arguments, arguments, strict=True):
            argument.replace_uses(value)
            value.hint = value.hint or argument.hint
        for op in block.ops[:-1]:
            self.emit(op)
        return list(block.terminator.operands)

    def scope(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """As `body`, and then release the stack memory that it took."""
        outer, self.stack = self.stack, Stack.NOTHING
        first_block, previous = self.block, self.block.last
        yielded = self.body(block, arguments)
        if self.stack is Stack.TEMPORARIES:
            b = self.after(previous) if previous else self.at_start(first_block)
            self.insert(llvm.StackRestore(b(llvm.StackSave())))
        if self.stack is not Stack.ESCAPING:
            self.stack = outer
        return yielded

    def alloca(self, op: memref.Alloca) -> list[Value] | None:
        """Move a small alloca to the entry block, where LLVM looks for those that can live in registers."""
        escapes = _may_escape(op.result)
        if escapes or op.operands or op.result.type.size > MAX_HOISTED:
            self.stack = max(self.stack, Stack.ESCAPING if escapes else Stack.TEMPORARIES)
            return None
        if self.block is self.region.entry:
            return None
        return self.at_start(self.region.entry).insert(op.clone()).results

    def nest(
        self, ranges: Sequence[tuple[Index, Index, Index]], inits: list[Value], iteration: Iteration, op: Operation
    ) -> list[Value]:
        """One loop for each range, each within the one before."""
        if not ranges:
            return iteration([], inits)
        lower, upper, step = self.indices(ranges[0])
        is_unsigned = isinstance(op, scf.For) and op.unsigned_cmp
        header, body, end = Block(types_of([lower, *inits])), Block(), Block()
        self.jump(header, [lower, *inits])
        variable, *carried = self.start(header)
        goes_on = self(arith.CmpI(variable, upper, predicate="ult" if is_unsigned else "slt"))
        self.insert(cf.CondBranch(goes_on, true_dest=body, false_dest=end))
        self.start(body)
        yielded = self.nest(ranges[1:], carried, lambda inner, args: iteration([variable, *inner], args), op)
        self.jump(header, [self.advance(variable, upper, step, is_unsigned), *yielded])
        self.start(end)
        return carried

    def advance(self, variable: Value, upper: Value, step: Value, is_unsigned: bool) -> Value:
        """The next value of a loop's variable. One that might wrap around stops at the bound instead."""
        has_room = variable.type is index and not is_unsigned and (as_int(upper) or 0) < 1 << 62
        if as_int(step) == 1 or has_room:
            return self(arith.AddI(variable, step, overflow_flags="nuw" if is_unsigned else "nsw"))
        room = self(arith.SubI(upper, variable))
        return self(arith.AddI(variable, self(arith.MinUI(step, room))))

    def reduce(self, op: scf.Parallel, variables: list[Value], totals: list[Value]) -> list[Value]:
        parts = zip(op.reduce.reductions, totals, self.scope(op.body, variables), strict=True)
        return [self.body(region.entry, [total, value])[0] for region, total, value in parts]

    def while_loop(self, op: scf.While) -> list[Value]:
        header, body, end = Block(types_of(op.inits)), Block(), Block()
        self.jump(header, op.inits)
        goes_on, *passed = self.scope(op.before, self.start(header))
        self.insert(cf.CondBranch(goes_on, true_dest=body, false_dest=end))
        self.start(body)
        self.jump(header, self.scope(op.after, passed))
        self.start(end)
        return passed

    def choice(self, op: scf.If | scf.IndexSwitch) -> list[Value]:
        starts, end = [Block() for _ in op.blocks], Block(types_of(op.outputs))
        if isinstance(op, scf.If):
            self.insert(cf.CondBranch(op.condition, true_dest=starts[0], false_dest=[*starts, end][1]))
        else:
            default, *edges = [(start, ()) for start in starts]
            flag = self(arith.IndexCast(op.arg, result=i64))
            self.insert(cf.switch(flag, default, list(zip(op.cases, edges, strict=True))))
        for start, block in zip(starts, op.blocks, strict=True):
            self.start(start)
            self.jump(end, self.body(block))
        return self.start(end)


def _may_escape(buffer: Value) -> bool:
    """Whether the buffer, or anything made from it, may be yielded or stored."""
    pending, seen = [buffer], {buffer}
    while pending:
        value = pending.pop()
        for user in value.users:
            takes_address = isinstance(user, memref.ExtractAlignedPointerAsIndex)
            if user.is_terminator or takes_address or escapes_through(user, value):
                return True
            arguments = [argument for region in user.regions for block in region.blocks for argument in block.arguments]
            derived = [v for v in user.results + arguments if v not in seen and not PLAIN_DATA.accepts(v.type)]
            seen.update(derived)
            pending += derived
    return False
