"""What every dot-product lowering shares: finding the product, and unrolling it over registers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from pyopt.conversions.dot_products.operands import NarrowInput, bitcast, joined, part_of, register_type
from pyopt.dialects import scf, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, Value, VectorType, i32, i64
from pyopt.ir.affine import ceildiv
from pyopt.rewrite import Outcome, Rules, apply_rules, is_dead
from pyopt.transforms.utils.tidy import tidying


class Instruction(NamedTuple):
    """acc += a · b, where `acc` holds `rows` rows of the result and each of its lanes sums `group` products."""

    group: int
    rows: int
    lanes: int
    spread: Callable[[Builder, NarrowInput, int, int], Value]  # builds `a`, given a first row and a start in the depth
    emit: Callable[[Builder, Value, Value, Value], Value]


Chooser = Callable[[NarrowInput, NarrowInput], Instruction | str]  # a string says why there is none


def lower_products(module: Module, choose: Chooser) -> None:
    rules = Rules()

    @rules.on(vector.Contraction)
    def lower(op: vector.Contraction, b: Builder) -> Outcome:
        if (pair := _inputs_of(op, b)) is None:
            return None
        if isinstance(instruction := choose(*pair), str):
            op.remark(f"is left as it is: {instruction}")
            return None
        return _unroll(op, b, *pair, instruction)

    with tidying(module):
        inputs = [operand for op in module.walk(vector.Contraction) for operand in op.operands[:2]]
        apply_rules(module, rules)
        while inputs:  # the widened inputs, and the reads that narrower loads have replaced
            if not isinstance(op := inputs.pop().owner, Block) and op.parent and not op.regions and is_dead(op):
                inputs += op.operands
                op.erase()


def _inputs_of(op: vector.Contraction, b: Builder) -> tuple[NarrowInput, NarrowInput] | None:
    """A and B, if it is C[m, n] += A[m, k] * B[n, k] on i32 with either input either way round. There may be no m."""
    type = op.result.type
    if op.kind != "add" or op.is_masked or not isinstance(type, VectorType) or type.element is not i32:
        return None
    lhs, rhs, output = (map.projected_dims or () for map in op.indexing_maps)
    depths = set(lhs) - set(output)
    inputs = sorted([(op.lhs, lhs), (op.rhs, rhs)], key=lambda pair: output[-1] in pair[1])
    if len(depths) != 1 or [set(loops) - depths for _, loops in inputs] != [set(output[:-1]), {output[-1]}]:
        return None
    if len(output) > 2 or inputs[0][0].type.scalable:
        return None
    a, columns = (NarrowInput(b, value, loops.index(min(depths))) for value, loops in inputs)
    return (a, columns) if a.element is columns.element and a.element.width < 32 else None


def _unroll(
    op: vector.Contraction, b: Builder, a: NarrowInput, columns: NarrowInput, instruction: Instruction
) -> Outcome:
    layout = _Accumulators(op.result.type, instruction)
    loop = _carrying_loop(op.acc, op.result)
    if loop:  # carry the registers themselves, or their layout would be changed twice in every iteration
        initial = layout.split(b.at(loop), loop.init_args[loop.iter_args.index(op.acc)])
        registers, finals = map(list, zip(*(loop.add_carried(value, value) for value in initial), strict=True))
    else:
        registers = layout.split(b, op.acc)
    group, width = instruction.group, instruction.lanes // instruction.rows
    for start in range(0, a.depth, group):
        for row in range(layout.height):
            spread = instruction.spread(b, a, row * instruction.rows, start)
            for column in range(layout.width):
                at = row * layout.width + column
                of_columns = columns.register(column * width, width, start, group)
                registers[at] = instruction.emit(b, registers[at], spread, of_columns)
    if not loop:
        return layout.merge(b, registers)
    end, carried = loop.body.terminator, op.acc
    end.set_operands([*end.operands[: -len(registers)], *registers])
    loop.results[loop.iter_args.index(carried)].replace_uses(layout.merge(b.after(loop), finals))
    loop.drop_carried(carried)
    return carried


class _Accumulators:
    """The result as a grid of registers. Where one holds two rows, it has two lanes of each in turn."""

    def __init__(self, type: VectorType, instruction: Instruction) -> None:
        self.type, self.lanes, self.rows = type, instruction.lanes, instruction.rows
        self.count = type.size // type.shape[-1]
        self.height, self.width = ceildiv(self.count, self.rows), ceildiv(type.shape[-1], self.lanes) * self.rows

    def split(self, b: Builder, whole: Value) -> list[Value]:
        rows = [whole]
        if whole.type.rank > 1:
            rows = [b(vector.Extract(whole, static_position=(n,))) for n in range(self.count)]
        rows += [b.constant(0, rows[0].type)] * (-len(rows) % self.rows)
        starts = range(0, self.type.shape[-1], self.lanes)
        grid = [[part_of(b, row, start, self.lanes) for start in starts] for row in rows]
        if self.rows == 1:
            return [register for row in grid for register in row]
        pairs = zip(chain(*grid[::2]), chain(*grid[1::2]), strict=True)  # each register, and the one below it
        zipped = [bitcast(b, b(vector.Interleave(*(bitcast(b, x, i64) for x in pair))), i32) for pair in pairs]
        return [part_of(b, both, start, self.lanes) for both in zipped for start in (0, self.lanes)]

    def merge(self, b: Builder, registers: Sequence[Value]) -> Value:
        rows = [joined(b, registers[at : at + self.width]) for at in range(0, len(registers), self.width)]
        if self.rows == 2:
            halves = [b.insert(vector.Deinterleave(bitcast(b, row, i64))).results for row in rows]
            rows = [bitcast(b, half, i32) for pair in halves for half in pair]
        rows = [part_of(b, row, 0, self.type.shape[-1]) for row in rows[: self.count]]
        if self.type.rank == 1:
            return rows[0]
        whole = b.constant(0, self.type)
        for position, row in enumerate(rows):
            whole = b(vector.Insert(row, whole, static_position=(position,)))
        return whole


def splat_group(b: Builder, groups: Value, position: int, lanes: int, is_scalable: bool = False) -> Value:
    """One 32-bit group of a vector of narrow integers, in every lane."""
    word = b(vector.Extract(bitcast(b, groups, i32), static_position=(position,)))
    return bitcast(b, b(vector.Broadcast(word, result=register_type(lanes, i32, is_scalable))), groups.type.element)


def _carrying_loop(argument: Value, updated: Value) -> scf.For | None:
    """The loop that has `argument` as an iter_arg and yields `updated` for it, if each has just that one use."""
    loop = argument.block.parent_op
    if not isinstance(loop, scf.For) or argument not in loop.iter_args or len(argument.uses()) != 1:
        return None
    return loop if updated.uses() == [(loop.body.terminator, loop.iter_args.index(argument))] else None
