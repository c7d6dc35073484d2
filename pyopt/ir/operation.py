"""The base class of every op: how one is declared, made, changed and asked about itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

from pyopt.ir.diagnostics import UNKNOWN_LOCATION, Diagnostic, Error, Location, report
from pyopt.ir.dialect import enrol
from pyopt.ir.fields import (
    Effect,
    Field,
    OperandField,
    Property,
    RegionField,
    Result,
    ResultField,
    SuccessorField,
    lay_out,
    take_named,
)
from pyopt.ir.graph import Block, Region, Value, types_of
from pyopt.ir.interned import Attribute, Type
from pyopt.ir.listeners import LISTENERS

if TYPE_CHECKING:
    from pyopt.ir.symbols import Symbols

OpT = TypeVar("OpT", bound="Operation")
Folded = Value | Attribute | Sequence[Value | Attribute] | None


class Operation:
    """Declare an op by subclassing, with its name and its fields. A subclass without a name is a family.

        class Load(Operation, name="memref.load"):
            memref = Operand(MEMREF, Effect.READ)
            indices = Operands(INDEX)
            result = Result(element_type_of("memref"))
            format = "$memref [ $indices ] attrs : type($memref)"

    Make one from its operands in order and any field by name: `Load(buffer, [i, j], result=f32)`. A result field
    takes a type, and may be left out where that can be inferred. A region field takes a Region or a Block.
    """

    __slots__ = (
        *("operands", "segments", "results", "properties", "attributes", "regions", "successors", "location"),
        *("parent", "previous", "next", "order"),
    )
    operands: list[Value]  # change them through a field or `set_operands`, which keep the use lists right
    segments: tuple[int, ...]  # the length of each operand field, if several are variadic
    results: list[Value]
    properties: dict[str, Any]  # by field name
    attributes: dict[str, Attribute]  # the discardable attributes, which are not properties
    regions: list[Region]
    successors: list[Block]
    location: Location
    parent: Block | None
    previous: Operation | None
    next: Operation | None
    order: float

    name: str
    is_pure: ClassVar[bool] = False  # touches no memory itself; the ops in its regions speak for themselves
    is_commutative: ClassVar[bool] = False
    is_elementwise: ClassVar[bool] = False  # means the same on scalars and on each element of vectors and tensors
    is_terminator: ClassVar[bool] = False
    is_isolated: ClassVar[bool] = False  # its regions use no value from outside
    is_symbol_table: ClassVar[bool] = False
    has_graph_regions: ClassVar[bool] = False  # a use may come before its definition
    needs_terminators: ClassVar[bool] = True
    parent_names: ClassVar[tuple[str, ...]] = ()  # the ops that it may stand in, if not any

    format: ClassVar[str | None] = None  # what follows its name in the text: see docs/defining-ops.md
    default_dialect: ClassVar[str] = ""  # whose prefix is left out directly inside it
    implied_terminator: ClassVar[str] = ""  # the op that ends the regions in its format, unless the text has one
    result_name: ClassVar[str] = ""  # what the printer calls its results, if not by number

    fields: ClassVar[dict[str, Field]] = {}
    operand_fields: ClassVar[list[OperandField]] = []
    result_fields: ClassVar[list[ResultField]] = []
    region_fields: ClassVar[list[RegionField]] = []
    successor_fields: ClassVar[list[SuccessorField]] = []
    property_fields: ClassVar[dict[str, Property[Any]]] = {}  # by MLIR's name
    has_segments: ClassVar[bool] = False
    fixed_arity: ClassVar[int | None] = 0  # the number of operands, if no field of them is variadic

    result: Result = Result()  # the first result, whatever the class calls it
    lay_out([result])

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls.name = name
        own = {key: field for key, field in vars(cls).items() if isinstance(field, Field)}
        families = [base for base in cls.__bases__ if issubclass(base, Operation) and base.fields]
        if own or len(families) > 1:
            cls._declare({key: field for base in families for key, field in base.fields.items()} | own)
        if name:
            enrol(name, cls)

    @classmethod
    def _declare(cls, fields: dict[str, Field]) -> None:
        """Inherited fields come first. Each is copied, since its place depends on its neighbours."""
        cls.fields = {}
        for name, field in fields.items():
            assert name == "result" or name not in vars(Operation), f"'{name}' cannot name a field"
            cls.fields[name] = twin = object.__new__(type(field))
            vars(twin).update(vars(field), name=name)
            setattr(cls, name, twin)

        def laid_out(kind: type[Field]) -> list[Any]:
            chosen = [field for field in cls.fields.values() if isinstance(field, kind)]
            lay_out(chosen)
            return chosen

        cls.operand_fields, cls.result_fields = laid_out(OperandField), laid_out(ResultField)
        cls.region_fields, cls.successor_fields = laid_out(RegionField), laid_out(SuccessorField)
        cls.property_fields = {field.key or field.name: field for field in laid_out(Property)}
        cls.has_segments = any(field.span is None for field in cls.operand_fields)
        cls.fixed_arity = None if any(field.is_variadic for field in cls.operand_fields) else len(cls.operand_fields)

    def __init__(self, *operands: Any, **named: Any) -> None:
        if len(operands) == self.fixed_arity and {Value}.issuperset(map(type, operands)):
            self._start([*operands], ())
        else:
            self._start(*self._flatten(operands, named))
        if self.region_fields:
            self.adopt([_as_region(part) for part in take_named(self.region_fields, named)])
        if self.successor_fields:
            self.successors = take_named(self.successor_fields, named)
        types: list[Type] = []
        for field in self.result_fields:
            if (given := named.pop(field.name, None)) is not None:
                types += given if field.is_variadic and not field.is_optional else (given,)
        for name, value in named.items():
            assert name in self.fields, f"{self.name} has no field '{name}'"
            setattr(self, name, value)
        self.results = [Value(each, self) for each in types or self.infer_types()] if self.result_fields else []

    def _flatten(self, operands: Sequence[Any], named: dict[str, Any]) -> tuple[list[Value], tuple[int, ...]]:
        flat: list[Value] = []
        segments = []
        for field in self.operand_fields:
            given = operands[field.index] if field.index < len(operands) else named.pop(field.name, None)
            group = [given] if isinstance(given, Value) else given or ()
            flat += group
            segments.append(len(group))
        return flat, tuple(segments) if self.has_segments else ()

    def _start(self, operands: list[Value], segments: tuple[int, ...]) -> None:
        self.operands, self.segments = operands, segments
        for operand in operands:
            operand.users[self] = None
        self.properties, self.attributes = {}, {}
        self.regions, self.successors = [], []
        self.parent = self.previous = self.next = None
        self.location = UNKNOWN_LOCATION

    def adopt(self, regions: Sequence[Region]) -> None:
        self.regions = list(regions)
        for region in regions:
            region.parent = self

    @classmethod
    def assemble(
        cls,
        operands: Sequence[Value],
        types: Sequence[Type],
        regions: Sequence[Region] = (),
        segments: tuple[int, ...] = (),
    ) -> Self:
        """Make an op from flat lists, as the generic form gives them."""
        op = cls.__new__(cls)
        op._start([*operands], segments)
        if regions:
            op.adopt(regions)
        op.results = [Value(types[0], op)] if len(types) == 1 else [Value(type, op) for type in types] if types else []
        return op

    def remade(
        self,
        operands: Sequence[Value] | None = None,
        types: Sequence[Type] | None = None,
        regions: Sequence[Region] | None = None,
    ) -> Self:
        """A new op like this one but for what is given. Regions that are not given are copied."""
        op = self.assemble(
            self.operands if operands is None else operands,
            types_of(self.results) if types is None else types,
            [region.clone() for region in self.regions] if regions is None else regions,
            self.segments,
        )
        op.properties, op.attributes = dict(self.properties), dict(self.attributes)
        op.successors, op.location = list(self.successors), self.location
        return op

    def clone(self, mapping: dict[Value, Value] | None = None) -> Self:
        """A deep copy. `mapping` replaces values from outside, and learns each copied value."""
        mapping = {} if mapping is None else mapping
        operands = [mapping.get(operand, operand) for operand in self.operands]
        op = self.remade(operands, regions=[region.clone(mapping) for region in self.regions])
        for old, new in zip(self.results, op.results, strict=True):
            mapping[old], new.hint = new, old.hint
        return op

    # What a subclass may say about itself.

    def infer_types(self) -> Sequence[Type]:
        """The result types, from the operands and properties, when the maker gives none."""
        types: list[Type] = []
        for field in self.result_fields:
            constraint = field.constraint
            if field.is_variadic or not (constraint.only or self.fields.get(constraint.source) in self.operand_fields):
                return ()
            types.append(constraint.only or constraint.follow(getattr(self, constraint.source).type))
        return types

    def result_names(self) -> str | Sequence[str | None]:
        """One name for all its results, or one for each. None continues a group, as in `%sizes:2`."""
        return self.result_name

    def argument_names(self) -> Sequence[str]:
        """Names for the entry arguments of its regions."""
        return ()

    def verify(self) -> None:
        """Raise `self.error(...)` if the op is invalid. The fields of every op have been checked by now."""

    def verify_symbols(self, symbols: Symbols) -> None:
        """Check the symbols that it refers to."""

    def fold(self) -> Folded:
        """An existing value or a constant for each result, if there is one. A fold changes and creates nothing."""
        return None

    def constant_value(self) -> Attribute | None:
        """The value of a constant op."""
        return None

    def effects(self) -> list[tuple[Effect, Value | None]]:
        """What it does to memory itself, leaving aside its regions. An op that says nothing may do anything."""
        if self.is_pure:
            return []
        fields = [field for field in (*self.operand_fields, *self.result_fields) if field.effects]
        if not fields:
            return [(Effect.UNKNOWN, None)]
        return [(effect, value) for field in fields for value in field.values(self) for effect in field.effects]

    def can_trap(self) -> bool:
        """Whether a pure op may still be undefined for some operands, and so must not be run speculatively."""
        return False

    def successor_operands(self) -> Sequence[Sequence[Value]]:
        """What a branch passes to each of its successors."""
        return [() for _ in self.successors]

    # Properties as attributes.

    def absorb(self, attributes: Mapping[str, Attribute]) -> None:
        """Set the op's properties from a dictionary of attributes. Any other entry becomes a discardable attribute."""
        for key, attribute in attributes.items():
            if field := self.property_fields.get(key):
                value = field.codec.decode(attribute)
                self.require(value is not None, f"attribute '{key}' must be {field.codec.summary}")
                self.properties[field.name] = value
            else:
                self.attributes[key] = attribute

    def encoded_properties(self) -> dict[str, Attribute]:
        fields = self.property_fields.items()
        return {key: f.codec.encode(f.__get__(self)) for key, f in fields if f.always or f.name in self.properties}

    # Finding the way around.

    @property
    def dialect(self) -> str:
        return self.name.partition(".")[0]

    @property
    def block(self) -> Block:
        assert self.parent is not None, f"{self.name} is in no block"
        return self.parent

    @property
    def parent_op(self) -> Operation | None:
        region = self.parent and self.parent.parent
        return region.parent if region else None

    def ancestors(self) -> Iterator[Operation]:
        """The ops around it, innermost first."""
        op = self.parent_op
        while op is not None:
            yield op
            op = op.parent_op

    def enclosing(self, kind: type[OpT]) -> OpT | None:
        return next((op for op in self.ancestors() if isinstance(op, kind)), None)

    def ancestor_in(self, block: Block) -> Operation | None:
        """The op in `block` that is this one or holds it."""
        return self if self.parent is block else next((op for op in self.ancestors() if op.parent is block), None)

    def contains(self, other: Operation) -> bool:
        return other is self or self in other.ancestors()

    def is_before(self, other: Operation) -> bool:
        """Whether this op comes before another op of the same block."""
        if not self.block.is_numbered:
            self.block.number()
        return self.order < other.order

    @overload
    def walk(self) -> list[Operation]: ...
    @overload
    def walk(self, kind: type[OpT]) -> list[OpT]: ...
    def walk(self, kind: type[Operation] | None = None) -> list[Any]:
        """This op and all within it, or those of one kind, in the order of the text."""
        found, pending = [], [self]
        while pending:
            op = pending.pop()
            found.append(op)
            for region in op.regions[::-1]:
                for block in region.blocks[::-1]:
                    pending += block.ops[::-1]
        return found if kind is None else [op for op in found if isinstance(op, kind)]

    def captured_values(self) -> list[Value]:
        """The values from outside that its regions use."""
        inner = self.walk()
        blocks = {block for op in inner for region in op.regions for block in region.blocks}
        return list({value: None for op in inner[1:] for value in op.operands if value.block not in blocks})

    def all_effects(self) -> list[tuple[Effect, Value | None]]:
        """Its effects and those of every op within it."""
        return [effect for op in self.walk() for effect in op.effects()] if self.regions else self.effects()

    # Changing the graph.

    def set_operands(self, operands: list[Value]) -> None:
        for operand in self.operands:
            operand.users.pop(self, None)
        self.operands = operands
        for operand in operands:
            operand.users[self] = None

    def set_operand(self, position: int, value: Value) -> None:
        self.set_operands([*self.operands[:position], value, *self.operands[position + 1 :]])

    def move_before(self, other: Operation) -> None:
        other.block.insert(self, other)

    def erase(self) -> None:
        """Remove it and all within it. Afterwards each of them has no parent."""
        ops = self.walk() if self.regions else (self,)
        for listener in LISTENERS.get():
            for op in ops:
                listener.erased(op)
        for op in ops:
            op.set_operands([])
            if op.parent is not None:
                op.parent.remove(op)

    def replace_with(self, values: Sequence[Value], successor: Operation | None = None) -> None:
        """Give its users these values, and erase it. `successor` tells listeners which op takes over its job."""
        for listener in LISTENERS.get():
            listener.replaced(self, values, successor)
        for old, new in zip(self.results, values, strict=True):
            old.replace_uses(new)
            new.hint = new.hint or old.hint
        self.erase()

    # Messages.

    def error(self, message: str) -> Error:
        return Error(f"'{self.name}' op {message}", self.location)

    def require(self, condition: object, message: str) -> None:
        """Raise the op's error unless the condition holds.

        The message is built either way, so one that is costly to format belongs in `if ...: raise self.error(...)`.
        """
        if not condition:
            raise self.error(message)

    def warn(self, message: str) -> None:
        report(Diagnostic("warning", f"'{self.name}' op {message}", self.location))

    def remark(self, message: str) -> None:
        """Say why a pass did or did not do something. Users see it with --remarks."""
        report(Diagnostic("remark", f"'{self.name}' op {message}", self.location))

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"


def _as_region(part: Region | Block | None) -> Region:
    return part if isinstance(part, Region) else Region([part] if part else [])
