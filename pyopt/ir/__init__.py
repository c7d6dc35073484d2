"""The intermediate representation, which is MLIR 22's: values, ops, blocks, types and attributes.

graph.py        values, blocks and regions. Start here.
operation.py    the base class of every op; unregistered.py has the one for unknown ops
builder.py      inserting new ops
verifier.py     checking that IR is well formed
interfaces/     what a pass may ask of an op without knowing which op it is

types.py, attributes.py, affine.py      the builtin types and attributes, on the base classes of interned.py
elements.py, floats.py, locations.py    the rarer literals, float formats, and `loc(...)`
fields.py, constraints.py, codecs.py    declaring an op: its fields, their types, and its properties
formats.py, notations.py                declaring how it is written
dialect.py, custom.py                   dialects, and their own types and attributes
symbols.py, dominance.py, listeners.py  finding symbols, ordering blocks, and hearing of changes
diagnostics.py, documentation.py        errors and remarks, and the help that an op's docstring gives
expectations.py                         comparing diagnostics with a test's `expected-error` comments
"""

from pyopt.ir.affine import AffineMap, IntegerSet
from pyopt.ir.attributes import (
    ArrayAttr,
    DenseArray,
    DenseElements,
    DialectAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    ScalarAttr,
    StringAttr,
    SymbolRef,
    UnitAttr,
    constant_attribute,
    scalar,
)
from pyopt.ir.builder import Builder, Index, as_int, join_indices, split_indices
from pyopt.ir.custom import CustomAttribute, CustomType
from pyopt.ir.diagnostics import Error, InternalError, Location, Source
from pyopt.ir.dialect import OPS, Dialect
from pyopt.ir.fields import (
    AnyRegion,
    Body,
    Effect,
    Flag,
    Operand,
    Operands,
    OptionalBody,
    OptionalOperand,
    OptionalResult,
    Property,
    Regions,
    Result,
    Results,
    Successor,
    Successors,
)
from pyopt.ir.formats import Directive, Notation
from pyopt.ir.graph import Block, Region, Value, types_of
from pyopt.ir.interned import Attribute, Type
from pyopt.ir.operation import Folded, Operation
from pyopt.ir.symbols import Symbols
from pyopt.ir.types import (
    ComplexType,
    Extent,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    ScalarType,
    Shape,
    ShapedType,
    StridedLayout,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
    bf16,
    element_of,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
    with_element,
)
from pyopt.ir.unregistered import Unregistered
from pyopt.ir.verifier import verify
