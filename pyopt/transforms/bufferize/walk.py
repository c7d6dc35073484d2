"""The walk over the program, and what its rules have to work with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pyopt.dialects import bufferization, memref, scf, shaped, vector
from pyopt.ir import Attribute, Block, Builder, Operation, Region, Symbols, TensorType, UnitAttr, Value
from pyopt.ir.dominance import reverse_postorder
from pyopt.ir.interfaces.flow import RegionFlow
from pyopt.rewrite import Rules
from pyopt.transforms.bufferize import memrefs
from pyopt.transforms.bufferize.liveness import RUN_ONCE, reads
from pyopt.transforms.bufferize.memrefs import buffer_type, is_tensor, touches_tensors
from pyopt.transforms.bufferize.places import Memory, Place

OWNED = "pyopt.owned"  # on a to_tensor whose buffer nobody else frees, so that a later bufferization does


class Options(NamedTuple):
    converts_signatures: bool
    strided_arguments: bool
    strided_bridges: bool
    allows_unknown_ops: bool
    always_copies: bool


class Bufferizer(Memory):
    """The state of the walk, which each rule gets together with its op.

    A rule builds memref ops with `b`, assigns a place to each of the op's tensor results, and visits its regions.

    Ops that have been replaced stay until the end, because they mark the moments at which buffers are freed.
    """

    def __init__(self, root: Operation, rules: Rules, options: Options) -> None:
        super().__init__(root)
        self.root, self.rules, self.options = root, rules, options
        self.b = Builder(root.regions[0].entry)
        self.replaced: list[Operation] = []
        self.symbols = Symbols()
        self.globals: dict[tuple[Operation | None, Attribute], memref.Global] = {}
        self.lenders: dict[Value, Place] = {}  # for each memref that comes from a to_buffer
        self.origins: dict[Value, Value | None] = {}  # control.py's cache of what each tensor is an update of

    def run(self) -> None:
        self.visit_regions(self.root)
        sources = [operand.owner for op in self.replaced for operand in op.operands]
        for op in self.replaced:
            op.erase()
        for source in sources:
            if isinstance(source, Operation) and source.parent and source.constant_value() and not source.result.users:
                source.erase()

    # Walking.

    def visit(self, op: Operation) -> None:
        parent = op.parent_op
        self.b = Builder(parent if isinstance(parent, vector.Mask) else op, op.location)  # a mask has room for one op
        if not touches_tensors(op) and not isinstance(op, scf.InParallel):
            self.visit_regions(op)
        elif rules := self.rules[type(op)]:
            rules[0](op, self)
        elif any(map(is_tensor, op.operands + op.results)) and not self.options.allows_unknown_ops:
            raise op.error("was not bufferized: it is unknown; allow-unknown-ops leaves it on tensors")
        else:
            self.bridge(op)

    def visit_regions(
        self,
        op: Operation,
        start: Callable[[Block], None] | None = None,
        finish: Callable[[Operation], None] | None = None,
        free: bool = True,
    ) -> None:
        """Bufferize the op's regions. By default, each block owns the buffers of its tensor arguments.

        `start(block)` assigns their places instead, and `finish(op)` takes each terminator that leaves the op.
        """
        b = self.b
        for region in op.regions:
            for block in reverse_postorder(region) if len(region.blocks) > 1 else region.blocks:
                with self._entering(op, region, block):
                    ops = block.ops
                    (start or self.own_arguments)(block)
                    for inner in ops:
                        if finish and inner.is_terminator and not inner.successors:
                            self.b = Builder(inner)
                            finish(inner)
                        else:
                            self.visit(inner)
            if free:
                self.free(region)
        self.b = b

    @contextmanager
    def _entering(self, op: Operation, region: Region, block: Block) -> Iterator[None]:
        outer = self.write_scope
        is_sequential = isinstance(op, RUN_ONCE) or (isinstance(op, RegionFlow) and not op.is_concurrent)
        if len(region.blocks) > 1 or not is_sequential:
            self.write_scope = block
        yield
        self.write_scope = outer

    def replace(self, op: Operation, results: Iterable[Place | Value] = ()) -> None:
        """Say what becomes of each result of an op that goes away."""
        for old, new in zip(op.results, results, strict=True):
            if isinstance(new, Place):
                self.assign(old, new)
            else:
                old.replace_uses(new)
        self.replaced.append(op)

    def retype(self, values: list[Value], position: int, type: Any) -> Value:
        """Replace a tensor by a value of a new type, among the results of an op or the arguments of a block."""
        old = values[position]
        values[position] = new = Value(type, old.owner)
        new.hint = old.hint
        return new

    def own_all(self, values: list[Value], home: Block) -> None:
        """Turn the tensors among results or arguments into buffers that `home` owns."""
        for position, value in enumerate(values):
            if is_tensor(value):
                self.assign(value, self.own(self.retype(values, position, buffer_type(value.type)), home))

    def own_arguments(self, block: Block) -> None:
        self.own_all(block.arguments, block)

    # Operands.

    def place(self, value: Value) -> Place:
        if value not in self.places:
            assert isinstance(self.b.place, Operation)
            raise self.b.place.error("cannot be bufferized: it uses a tensor before its definition")
        return self.places[value]

    def read(self, value: Value) -> Value:
        """The memref for a tensor, and any other value as it is."""
        return self.memref_at(self.place(value), value) if is_tensor(value) else value

    def memref_at(self, place: Place, value: Value) -> Value:
        return memrefs.shaped_as(self.b, place.memref, value.type)

    def new_buffer(self, value: Value, keep: bool = True) -> Value:
        """A new buffer for a tensor, with its elements if they are to be kept."""
        old = self.read(value) if isinstance(value.type, TensorType) else self.place(value).memref
        new = memrefs.allocate_like(self.b, old)
        if keep and value not in self.unspecified:
            memrefs.copy(self.b, old, new)
        return new

    def duplicate(self, value: Value, op: Operation, keep: bool = True) -> Place:
        """A copy of a tensor, which lasts at least as long as the op."""
        place = self.own(self.new_buffer(value, keep), self.b.block)
        self.keep_until(place.buffer, op)
        return place

    def write(self, op: Operation, position: int) -> Place:
        """The place that the op may overwrite for that operand: its own if there is no conflict, or else a copy."""
        value = op.operands[position]
        place = self.place(value)
        if (
            place.buffer.write_scope is self.write_scope
            and not self.options.always_copies
            and self._make_room(place, op, position)
        ):
            return place
        op.remark(f"cannot update operand #{position} in place")
        return self.duplicate(value, op, keep=reads(op, position))

    def _make_room(self, place: Place, op: Operation, position: int) -> bool:
        """Whether the op can write in place.

        If only slices of the buffer conflict, those are copied away, which is cheaper than copying the whole buffer.
        """
        slices: dict[Value, None] = {}
        for _, use, value, used in self.conflicts(place, op, position):
            is_slice = used.parent is place and isinstance(used.view, shaped.Slice)
            if not is_slice or not is_tensor(value) or value.block is not op.block or use == (op, None):
                return False
            slices[value] = None
        for value in slices:
            self.assign(value, self.duplicate(value, op))
        return True

    def place_with_layout(self, value: Value, type: Any, op: Operation) -> Place:
        """A place that holds the tensor, and whose memref can be cast to `type`."""
        place = self.place(value)
        return place if memrefs.always_casts(place.memref.type, type) else self.duplicate(value, op)

    def cast(self, place: Place, type: Any) -> Value:
        """Cast the memref of a place to another type, which the caller knows it to have."""
        buffer = place.memref
        if not memref.Cast.connects(buffer.type, type):
            buffer = memrefs.shaped_as(self.b, buffer, type)
        return shaped.cast(self.b, buffer, type)

    def hand_over(self, value: Value, op: Operation) -> Value:
        """A buffer that holds the tensor, and whose ownership the op may pass on. Any other value stays as it is."""
        if not is_tensor(value):
            return value
        place, type = self.place(value), buffer_type(value.type)
        if not (op.is_terminator and place.memref.type.memory_space is None and self.release(place, op)):
            place = self.borrow(self.new_buffer(value), self.b.block)
        return self.cast(place, type)

    # Ops that keep their tensors.

    def bridge(self, op: Operation) -> None:
        """Leave an op on tensors: its operands come from to_tensor, and its results go to a read-only to_buffer."""
        op.set_operands([self._as_tensor(value, op) if is_tensor(value) else value for value in op.operands])
        self.visit_regions(op, self.bridge_arguments)
        self._as_buffers(op.results, self.b.after(op))

    def bridge_arguments(self, block: Block) -> None:
        self._as_buffers(block.arguments, Builder(block.first or block))

    def _as_tensor(self, value: Value, op: Operation) -> Value:
        source = self.place(value).memref.owner
        if isinstance(source, bufferization.ToBuffer) and source.tensor.type is value.type and source.read_only:
            return source.tensor
        if not op.is_terminator:
            return self.b.insert(bufferization.ToTensor(self.read(value), restrict=True, result=value.type)).result
        bridge = bufferization.ToTensor(self.hand_over(value, op), restrict=True, writable=True, result=value.type)
        bridge.attributes[OWNED] = UnitAttr()
        return self.b.insert(bridge).result

    def _as_buffers(self, values: list[Value], b: Builder) -> None:
        for position, value in enumerate(values):
            if is_tensor(value) and value.users:
                type = buffer_type(value.type, self.options.strided_bridges)
                tensor = self.retype(values, position, value.type)
                buffer = b(bufferization.ToBuffer(tensor, read_only=True, result=type))
                self.assign(value, self.borrow(buffer, b.block))
