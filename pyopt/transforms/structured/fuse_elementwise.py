"""Computes elementwise ops on tensors inside their consumers, so that their results are never stored.

    t = generic { a + b };  r = generic { exp(t) }   →   r = generic { exp(a + b) }

Going from the last op to the first, each op gathers all the producers that it can take, and is then rebuilt once.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pyopt.analysis.code_motion import segments_between_writes
from pyopt.analysis.structured import only_copies, output_maps
from pyopt.dialects import affine, arith, linalg, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, DenseElements, Operation, ScalarAttr, ScalarType, TensorType, Value
from pyopt.ir.affine import Dim
from pyopt.ir.attributes import element_bytes, scalar_from_bits
from pyopt.rewrite import Outcome, Rules, simplify
from pyopt.transforms.structured.elementwise import empty_like

Read = tuple[Value, AffineMap]  # a tensor, and its subscripts in terms of the loops of the fused op

# These run first. Most remove uses that need only a producer's shape, since any other user keeps it from being fused.
PREPARE = Rules()


def fuse_elementwise(
    module: Module,
    *,
    recompute: Annotated[bool, "also fuse a producer whose elements are then computed repeatedly"] = True,
) -> None:
    """Fuse elementwise linalg ops on tensors into the elementwise ops and reductions that use them.

    A producer is left if anything else uses it. Fills and splats become scalars in any case, transposes of constants
    are folded, and unused results are dropped. Nothing is fused into a contraction or a convolution.
    """
    simplify(module, PREPARE)
    fused: set[linalg.Structured] = set()
    segments = {op: number for number, segment in enumerate(segments_between_writes(module)) for op in segment}
    for op in reversed(module.walk(linalg.Structured)):
        if op.results and op not in fused and not _is_contraction_or_convolution(op):
            group = FusionGroup(op, recompute, segments)
            if group.is_worthwhile:
                op.replace_with(group.build(Builder(op)).results)
                fused.update(group.members)
    simplify(module)


def _overwrites(op: linalg.Structured, output: int) -> bool:
    """Whether nothing of what the output held before matters."""
    at = len(op.inputs) + output
    return op.maps[at].is_permutation and not op.body_arguments[at].users


def _destination_for(b: Builder, result: Value) -> Value:
    """A tensor of this shape that does not depend on the structured op that gave it."""
    producer = result.owner
    assert isinstance(producer, linalg.Structured)
    output = producer.outputs[result.position]
    return output if _overwrites(producer, result.position) else empty_like(b, result.type, output)


@PREPARE.on(linalg.Structured)
def detach_unread_output(op: linalg.Structured, b: Builder) -> Outcome:
    """op outs(%produced), which it never reads  →  op outs(%empty)"""
    for number, output in enumerate(op.outputs):
        if isinstance(output.owner, linalg.Structured) and _overwrites(op, number):
            op.set_operand(len(op.inputs) + number, _destination_for(b, output))
            return op
    return None


@PREPARE.on(linalg.Structured)
def transpose_constant(op: linalg.Structured, b: Builder) -> Outcome:
    """transpose(constant)  →  constant, unless only linalg ops use it, which can read it either way round"""
    if len(op.inputs) != 1 or not op.results or not only_copies(op) or not op.body_arguments[0].users:
        return None
    dense, type = op.inputs[0].constant, op.result.type
    source, target = (map.projected_dims or () for map in op.maps)
    if not isinstance(dense, DenseElements) or dense.is_splat or not type.is_static or not op.maps[0].is_permutation:
        return None
    if all(isinstance(user, linalg.Structured | shaped.Regroup) for user in op.result.users):
        return None
    import numpy as np

    elements = np.frombuffer(dense.data, f"V{element_bytes(type.element)}").reshape(dense.type.static_shape)
    return b.materialize(DenseElements.from_data(type, elements.transpose([*map(source.index, target)]).tobytes()))


@PREPARE.on(tensor.Dim)
def take_dim_of_destination(op: tensor.Dim, b: Builder) -> Outcome:
    """dim(op outs(%a))  →  dim(%a)"""
    if isinstance(producer := op.source.owner, linalg.Structured):
        return b(tensor.Dim(producer.outputs[op.source.position], op.index))
    return None


@PREPARE.on(linalg.Generic)
def drop_unused_results(op: linalg.Generic, b: Builder) -> Outcome:
    """max, argmax = generic ...  →  max = generic ..., where nothing uses argmax"""
    count, yielded = len(op.inputs), op.body.terminator.operands
    kept = [at for at, result in enumerate(op.results) if result.users]
    if len(kept) in (0, len(op.results)) or op.all_effects():
        return None
    needed = {yielded[at] for at in kept}
    live = []
    for inner in reversed(op.body.ops[:-1]):
        if needed.intersection(inner.results):
            needed.update(inner.operands, inner.captured_values())
            live.append(inner)
    maps = (*op.maps[:count], *(op.maps[count + at] for at in kept))
    reads_others = any(op.body_arguments[count + at] in needed for at in range(len(op.results)) if at not in kept)
    if reads_others or len(linalg.loop_sources(maps)) < len(op.iterators):
        return None

    def body(b: Builder, arguments: list[Value]) -> Sequence[Value]:
        old = [*op.body_arguments[:count], *(op.body_arguments[count + at] for at in kept)]
        mapping = dict(zip(old, arguments, strict=True))
        for inner in reversed(live):
            b.insert(inner.clone(mapping))
        return [mapping.get(yielded[at], yielded[at]) for at in kept]

    new = b.insert(linalg.generic(op.inputs, [op.outputs[at] for at in kept], maps, op.iterators, body))
    return [new.results[kept.index(at)] if at in kept else output for at, output in enumerate(op.outputs)]


@PREPARE.on(linalg.Generic)
def widen_for_each_user(op: linalg.Generic, b: Builder) -> Outcome:
    """A conversion to a wider type costs less to do again than to store, so each user gets its own."""
    is_widening = len(op.body.ops) == 2 and isinstance(op.body.first, arith.ExtF | arith.ExtSI | arith.ExtUI)
    if not is_widening or len(op.results) != 1 or not op.maps[-1].is_permutation:
        return None
    users = list(op.result.users)
    if len(users) < 2 or not all(
        isinstance(user, linalg.Generic) and not _is_contraction_or_convolution(user) for user in users
    ):
        return None
    for user in users[1:]:
        op.result.replace_uses(b.insert(op.clone()).result, [user])
    return op


def _is_contraction_or_convolution(op: linalg.Structured) -> bool:
    """Whether it slides a window or sums the products of two tensors. Later passes need to recognize those."""
    if linalg.REDUCTION not in op.iterators or len(op.inputs) < 2:
        return False
    if isinstance(op, linalg.Named) or not all(map.is_projected_permutation for map in op.maps):
        return True
    products = (inner for inner in op.body if isinstance(inner, arith.MulF | arith.MulI | arith.AndI))
    return any(product.operands[0] is not product.operands[1] for product in products)


def _uniform_element(value: Value) -> Value | ScalarAttr | None:
    """The element of a tensor that is the same all over, or of a scalar."""
    match value.owner, value.constant:
        case _ if not isinstance(value.type, TensorType):
            return value
        case linalg.Fill() | tensor.Splat() as op, _ if op.operands[0].type is value.type.element:
            return op.operands[0]
        case _, DenseElements(is_splat=True) as splat if isinstance(value.type.element, ScalarType):
            return scalar_from_bits(splat.bits[0], value.type.element)
    return None


class FusionGroup:
    """A consumer, the `root`, and the producers to compute within its loops."""

    def __init__(self, root: linalg.Structured, recompute: bool, segments: Mapping[Operation, int]) -> None:
        """`segments` numbers each op's segment between writes. A producer may move only within its own."""
        self.root, self.extents, self.recompute, self.segments = root, root.static_extents, recompute, segments
        # Each member's loops in terms of the root's. A member comes after all that use it.
        self.members = {root: AffineMap.identity(len(root.iterators))}
        users: Counter[linalg.Structured] = Counter()
        demands: dict[linalg.Structured, set[AffineMap]] = {}
        pending = [root]  # a producer joins once all its users have, and if they all need the same element of it
        while pending:
            for value, maps in self.tensors_read_by(pending.pop()).items():
                if isinstance(producer := value.owner, linalg.Structured) and self.may_join(producer):
                    users[producer] += 1
                    demands.setdefault(producer, set()).update(_loops_for(value, map) for map in maps)
                    has_no_others = users[producer] == sum(len(result.users) for result in producer.results)
                    if has_no_others and self.try_to_fuse(producer, demands[producer]):
                        pending.append(producer)

    def reads(self, member: linalg.Structured) -> Iterator[tuple[Value, Read]]:
        """Each argument that the member's body uses, and where its value comes from."""
        for argument, operand, map in zip(member.body_arguments, member.operands, member.maps, strict=True):
            if argument.users:
                yield argument, (operand, map.after(self.members[member]))

    def tensors_read_by(self, member: linalg.Structured) -> dict[Value, list[AffineMap]]:
        """The tensors that it reads, but for the accumulators of a reduction."""
        wanted: dict[Value, list[AffineMap]] = {}
        for _, (value, map) in self.reads(member):
            wanted.setdefault(value, []).append(map)
        for output, map in zip(member.outputs, output_maps(member), strict=True):
            if not map.is_permutation:
                wanted.pop(output, None)
        return wanted

    def may_join(self, producer: linalg.Structured) -> bool:
        """One from outside the root's block would be computed again each time that block runs."""
        is_in_segment = self.segments.get(producer) == self.segments[self.root]
        return is_in_segment and all(map.is_permutation for map in output_maps(producer))

    def try_to_fuse(self, producer: linalg.Structured, demands: set[AffineMap]) -> bool:
        """Make it a member, unless that would repeat work. `demands` has the points of its loops that are needed."""
        if len(demands) > 1 or producer.all_effects():
            return False
        [loops] = demands
        distinct = {expr.position for expr in loops.results if isinstance(expr, Dim)}
        repeats = any(extent != 1 and loop not in distinct for loop, extent in enumerate(self.extents))
        if repeats and not self.recompute and producer.body.first is not producer.body.last:
            return False
        self.members[producer] = loops
        return True

    @property
    def is_worthwhile(self) -> bool:
        tensors = (value for value in self.root.inputs if isinstance(value.type, TensorType))
        used = self.tensors_read_by(self.root)
        return len(self.members) > 1 or any(value in used and _uniform_element(value) for value in tensors)

    def build(self, b: Builder) -> linalg.Generic:
        root = self.root
        count = len(root.inputs)
        outputs = [_destination_for(b, value) if value.owner in self.members else value for value in root.outputs]
        # The root goes on reading the outputs that it keeps through their own arguments.
        own = {root.body_arguments[count + at]: at for at, value in enumerate(outputs) if value is root.outputs[at]}
        reads = (read for member in self.members for argument, read in self.reads(member) if argument not in own)
        inputs = [read for read in dict.fromkeys(reads) if self.comes_from_outside(read[0])]
        inputs += self.extent_inputs(b, [*(map for _, map in inputs), *output_maps(root)])

        def body(b: Builder, arguments: list[Value]) -> Sequence[Value]:
            elements = dict(zip(inputs, arguments, strict=False))
            for member, loops in reversed(self.members.items()):
                mapping = {argument: arguments[len(inputs) + at] for argument, at in own.items()}
                for argument, read in self.reads(member):
                    if argument not in own:
                        mapping[argument] = elements.get(read) or _scalar(b, read[0])
                yielded = _inline(b, member, loops, mapping)
                for result, map, element in zip(member.results, output_maps(member), yielded, strict=True):
                    elements[result, map.after(loops)] = element
            return yielded

        maps = [*(map for _, map in inputs), *output_maps(root)]
        return b.insert(linalg.generic([value for value, _ in inputs], outputs, maps, root.iterators, body))

    def comes_from_outside(self, value: Value) -> bool:
        return value.owner not in self.members and _uniform_element(value) is None

    def extent_inputs(self, b: Builder, maps: Sequence[AffineMap]) -> list[Read]:
        """An empty tensor for each loop whose extent no operand gives any more, as in a sum of a fused broadcast."""
        count, element = len(self.root.iterators), self.root.outputs[0].type.element
        lost = [loop for loop in range(count) if loop not in linalg.loop_sources(tuple(maps))]
        return [
            (shaped.allocate(b, TensorType, [self.root.extent(b, loop)], element), AffineMap.projection(count, [loop]))
            for loop in lost
        ]


def _loops_for(result: Value, subscripts: AffineMap) -> AffineMap:
    """The point of its loops at which an elementwise op computes this element of a result."""
    producer = result.owner
    assert isinstance(producer, linalg.Structured)
    order = output_maps(producer)[result.position].projected_dims or ()
    return subscripts.replace(results=tuple(subscripts.results[at] for at in linalg.inverse_permutation(order)))


def uniform_element(b: Builder, value: Value) -> Value | None:
    """The element of a tensor that is the same all over, as a value."""
    element = _uniform_element(value)
    return b.materialize(element) if isinstance(element, ScalarAttr) else element


def _scalar(b: Builder, value: Value) -> Value:
    element = uniform_element(b, value)
    assert element is not None
    return element


def _inline(b: Builder, op: linalg.Structured, loops: AffineMap, mapping: dict[Value, Value]) -> list[Value]:
    """Copy the op's body, with `loops` for its linalg.index ops. Gives what it yields."""
    for inner in op.body.ops[:-1]:
        if isinstance(inner, linalg.Index):
            expr = loops.results[inner.dim]
            point = [b(linalg.Index(dim=loop)) if loop in expr.dims else 0 for loop in range(loops.num_dims)]
            mapping[inner.result] = b.index(affine.apply(b, expr, point))
        else:
            b.insert(inner.clone(mapping))
    return [mapping.get(value, value) for value in op.body.terminator.operands]
