"""The intermediate representation, which is MLIR 22's: values, ops, blocks, types and attributes."""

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
from pyopt.ir.operation import Folded, Operation, Unregistered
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
from pyopt.ir.verifier import verify
