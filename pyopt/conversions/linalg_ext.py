"""The ops of tm_tensor, iree_linalg_ext and ml_program, as ops that MLIR itself can lower.

The rules work on tensors, which bufferization then updates in place. An op on memrefs is first made one on tensors.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import TypeVar

from pyopt.conversions.control_flow import for_each, for_range, if_else, terms, values_of, while_true
from pyopt.conversions.formulas import Term
from pyopt.dialects import arith, bufferization, linalg, math, memref, ml_program, shaped, tm_tensor
from pyopt.dialects.builtin import Module
from pyopt.dialects.common import linalg_ext
from pyopt.ir import AffineMap, Builder, Index, MemRefType, TensorType, UnitAttr, Value, f64, i1, index
from pyopt.ir.affine import as_expr, dims
from pyopt.rewrite import Outcome, Rules, apply_rules

T = TypeVar("T")
Formula = Callable[..., Term]
ON_TENSORS, ON_MEMREFS, GLOBALS = Rules(), Rules(), Rules()


def lower_exported_ops(module: Module) -> None:
    """Rewrite the ops of tm_tensor, iree_linalg_ext and ml_program as linalg, scf, tensor and memref ops.

    A sort becomes a stable merge sort.
    """
    apply_rules(module, ON_TENSORS.where(lambda op: op.results) + ON_MEMREFS + GLOBALS)


@ON_MEMREFS.on(linalg_ext.Extension)
def work_on_copies(op: linalg_ext.Extension, b: Builder) -> Outcome:
    """op on memrefs  →  the op on their contents, and a copy back"""
    tensors = [b(bufferization.ToTensor(operand)) for operand in op.operands]
    results = b.insert(op.remade(tensors, linalg.result_types(tensors[len(op.inputs) :]))).results
    for result, output in zip(results, op.outputs, strict=True):
        b.insert(bufferization.MaterializeInDestination(result, output, writable=True))
    return []


def _run_body(op: linalg_ext.WithBody, *arguments: Term) -> Term:
    b = arguments[0].b
    return Term(b, b.copy_body(op.body, [argument.value for argument in arguments])[0])


def _row_of(op: linalg_ext.AlongRows, point: Sequence[T]) -> list[T]:
    """A point or a shape, without the dimension that the op works along."""
    return [*point[: op.dimension], *point[op.dimension + 1 :]]


def _point_in_row(op: linalg_ext.AlongRows, row: Sequence[Term], position: Term) -> list[Term]:
    """The coordinates of the element at a position in a row."""
    return [*row[: op.dimension], position, *row[op.dimension :]]


def _index(b: Builder, number: Index) -> Term:
    return Term(b, b.index(number))


@ON_TENSORS.on(linalg_ext.Scan)
def scan(op: linalg_ext.Scan, b: Builder) -> Outcome:
    """scan  →  for each element: total[row] = body(total[row], element), and a copy of that in the output"""
    source = Term(b, op.inputs[0])

    def step(point: list[Term], output: Term, totals: Term) -> list[Term]:
        row, position = _row_of(op, point), point[op.dimension]

        def later() -> list[Term]:
            return [_run_body(op, totals[row], source[point if op.inclusive else _point_in_row(op, row, position - 1)])]

        (total,) = if_else(position.equals(0), lambda: [source[point] if op.inclusive else totals[row]], later)
        return [output.updated(point, total), totals.updated(row, total)]

    return values_of(for_each(b, shaped.sizes(b, source.value), terms(b, op.outputs), step))


def _compare(op: linalg_ext.AlongRows, these: Sequence[Term], those: Sequence[Term]) -> tuple[Term, Term]:
    """Whether these go strictly before those, and whether they tie. The body may be < or ≤, so ask both ways."""
    forward = _run_body(op, *(x for pair in zip(these, those, strict=True) for x in pair))
    backward = _run_body(op, *(x for pair in zip(those, these, strict=True) for x in pair))
    return forward & ~backward, forward.equals(backward)


@ON_TENSORS.on(linalg_ext.Sort)
def sort(op: linalg_ext.Sort, b: Builder) -> Outcome:
    """sort  →  for each row: merge-sort its positions, and then copy its elements in that order

    The positions lie in a tensor of two planes. Each round merges pairs of sorted runs from one plane into the other.
    """
    sources, sizes = terms(b, op.unsorted), shaped.sizes(b, op.unsorted[0])
    zero, one, length = _index(b, 0), _index(b, 1), _index(b, sizes[op.dimension])

    def sort_row(row: list[Term], order: Term, *outputs: Term) -> list[Term]:
        def elements(position: Term) -> list[Term]:
            return [source[_point_in_row(op, row, position)] for source in sources]

        def merge_all(order: Term, plane: Term, width: Term) -> list[Term]:
            def merge(start: Term, order: Term) -> list[Term]:
                middle = (start + width).at_most(length)
                end = (middle + width).at_most(length)

                def take_one(at: Term, order: Term, left: Term, right: Term) -> list[Term]:
                    first, second = order[plane, left], order[plane, right.at_most(end - 1)]
                    overtakes, _ = _compare(op, elements(second), elements(first))
                    takes_right = (right < end) & (overtakes | (left >= middle))
                    order = order.updated([1 - plane, at], first.replaced(takes_right, second))
                    return [order, (left + 1).replaced(takes_right, left), right.replaced(takes_right, right + 1)]

                return for_range(start, end, [order, start, middle], take_one)[:1]

            return [*for_range(zero, length, [order], merge, step=width * 2), 1 - plane, width * 2]

        def copy_one(at: Term, *outputs: Term) -> list[Term]:
            pairs = zip(outputs, elements(order[plane, at]), strict=True)
            return [output.updated(_point_in_row(op, row, at), element) for output, element in pairs]

        (order,) = for_range(zero, length, [order], lambda at, order: [order.updated([zero, at], at)])
        order, plane, _ = while_true(lambda order, plane, width: width < length, [order, zero, one], merge_all)
        return [order, *for_range(zero, length, outputs, copy_one)]

    planes = shaped.allocate(b, TensorType, [2, sizes[op.dimension]], index)
    outputs = op.outputs if op.inputs else [shaped.allocate_as(b, output.type, sizes) for output in op.outputs]
    return values_of(for_each(b, _row_of(op, sizes), terms(b, [planes, *outputs]), sort_row)[1:])


@ON_TENSORS.on(linalg_ext.TopK)
def top_k(op: linalg_ext.TopK, b: Builder) -> Outcome:
    """topk  →  for each element: move it up from the end of its row's best, for as long as it beats the one ahead"""
    source, *given = terms(b, op.inputs)
    count, sizes = _index(b, shaped.dim(b, op.outputs[0], op.dimension)), shaped.sizes(b, source.value)

    def offer(point: list[Term], best: Term, indices: Term) -> list[Term]:
        row, element = _row_of(op, point), source[point]
        number = given[0][point] if given else point[op.dimension].to(indices.element)

        def beats_next(slot: Term, best: Term, indices: Term) -> Term:
            ahead = _point_in_row(op, row, (slot - 1).at_least(0))
            wins, ties = _compare(op, [element], [best[ahead]])
            if element.is_float:  # a NaN only seems to tie
                ties &= ~element.is_nan()
            return (slot > 0) & (wins | (ties & (number < indices[ahead])))

        def move_up(slot: Term, best: Term, indices: Term) -> list[Term]:
            here, ahead = _point_in_row(op, row, slot.at_most(count - 1)), _point_in_row(op, row, slot - 1)
            best, indices = best.updated(here, best[ahead]), indices.updated(here, indices[ahead])
            return [slot - 1, best.updated(ahead, element), indices.updated(ahead, number)]

        return while_true(beats_next, [count, best, indices], move_up)[1:]

    sizes[op.dimension] = _index(b, sizes[op.dimension]).replaced(count.equals(0), 0).value
    return values_of(for_each(b, sizes, terms(b, op.outputs), offer))


@ON_TENSORS.on(linalg_ext.Scatter)
def scatter(op: linalg_ext.Scatter, b: Builder) -> Outcome:
    """scatter  →  for each update: output[place] = body(update, output[place])"""
    updates, indices, *masks = terms(b, op.inputs)

    def apply(point: list[Term], output: Term) -> list[Term]:
        batch, window = point[: op.batch_rank], point[op.batch_rank :]

        def combine() -> list[Term]:
            place = [_index(b, 0)] * (output.value.type.rank - len(window)) + window
            for number, dim in enumerate(op.indexed_dims):
                which = [*batch, _index(b, number)] if len(batch) < indices.value.type.rank else batch
                place[dim] += indices[which].to(index)
            return [output.updated(place, _run_body(op, updates[point], output[place]))]

        return if_else(masks[0][batch], combine, lambda: [output]) if masks else combine()

    return values_of(for_each(b, shaped.sizes(b, updates.value), terms(b, op.outputs), apply))


@ON_TENSORS.on(tm_tensor.Attention)
def attention(op: tm_tensor.Attention, b: Builder) -> Outcome:
    """attention  →  s = Q Kᵀ * scale + mask;  w = exp(s - max(s));  w V / sum(w)

    The sum is at least 1, unless the whole row is masked. Then the finite start of max(s) makes every w zero.
    """
    query, key, value, *masks = op.inputs
    element, rank = query.type.element, query.type.rank
    *sizes, depth = shaped.sizes(b, query)
    length = shaped.dim(b, key, rank - 2)
    *batch, row, column, inner = range(rank + 1)
    whole, rows = AffineMap.identity(rank), AffineMap.projection(rank, [*batch, row])

    def compute(inputs: list[Value], output: Value, maps: list[AffineMap], formula: Formula) -> Value:
        def body(b: Builder, arguments: list[Value]) -> list[Value]:
            return [formula(*terms(b, arguments)).value]

        return b(linalg.generic(inputs, [output], maps, linalg.iterators_for(maps[-1]), body))

    def filled(number: float, destination: Value) -> Value:
        return b(linalg.fill(b.constant(number, element), destination))

    def product(lhs: Value, rhs: Value, rhs_loops: list[int], output: Value) -> Value:
        maps = [AffineMap.projection(rank + 1, batch + loops) for loops in ([row, inner], rhs_loops, [row, column])]
        return compute([lhs, rhs], filled(0, output), maps, lambda x, y, total: total + x * y)

    def masked(score: Term, mask: Term, _: Term) -> Term:
        return score + (score.like(-inf).replaced(mask, 0) if mask.element is i1 else mask)

    square, line = (shaped.allocate(b, TensorType, shape, element) for shape in ([*sizes, length], sizes))
    scale = b.constant(op.scale.value, f64) if op.scale else _index(b, depth).to(f64).apply(math.Rsqrt).value
    factor = Term(b, scale).to(element)
    scores = product(query, key, [column, inner], square)
    scores = compute([scores], square, [whole, whole], lambda score, _: score * factor)
    for mask in masks:
        subscripts = (as_expr(0) if size == 1 else dim for dim, size in zip(dims(rank), mask.type.shape, strict=True))
        scores = compute([scores, mask], square, [whole, AffineMap(rank, 0, tuple(subscripts)), whole], masked)
    lowest = -element.format.decode(element.format.encode(inf) - 1)
    greatest = compute([scores], filled(lowest, line), [whole, rows], lambda x, most: x.apply(arith.MaximumF, most))
    weights = compute([scores, greatest], square, [whole, rows, whole], lambda x, most, _: (x - most).apply(math.Exp))
    totals = compute([weights], filled(0, line), [whole, rows], lambda weight, total: total + weight)
    mixed = product(weights, value, [inner, column], op.outputs[0])
    return compute([totals], mixed, [rows, whole], lambda total, x: x / total.at_least(1))


def _buffer_type(type: TensorType) -> MemRefType:
    return MemRefType(type.shape, type.element)


@GLOBALS.on(ml_program.Global)
def hold_in_buffer(op: ml_program.Global, b: Builder) -> Outcome:
    """ml_program.global  →  memref.global"""
    fields = {"sym_name": op.sym_name, "sym_visibility": op.sym_visibility, "constant": not op.is_mutable}
    return b.insert(memref.Global(type=_buffer_type(op.type), initial_value=op.value or UnitAttr(), **fields))


@GLOBALS.on(ml_program.Load)
def load_global(op: ml_program.Load, b: Builder) -> Outcome:
    """global_load  →  to_tensor(get_global)"""
    buffer = b(memref.GetGlobal(symbol=op.symbol, result=_buffer_type(op.result.type)))
    return b(bufferization.ToTensor(buffer, restrict=op.is_pure))


@GLOBALS.on(ml_program.GlobalStore)
def store_global(op: ml_program.GlobalStore, b: Builder) -> Outcome:
    """global_store  →  materialize_in_destination(get_global)"""
    buffer = b(memref.GetGlobal(symbol=op.symbol, result=_buffer_type(op.value.type)))
    return b.insert(bufferization.MaterializeInDestination(op.value, buffer, writable=True))
