"""Linalg since `ins` and `outs`: the named ops that are gone, and what the others allowed."""

from __future__ import annotations

from typing import Any, ClassVar

from pyopt.dialects import linalg
from pyopt.dialects.linalg.arithmetic import ARITIES, compute, convert
from pyopt.dialects.linalg.convolutions import Convolution
from pyopt.dialects.linalg.named import Casting, Notated
from pyopt.dialects.linalg.pointwise import Pointwise
from pyopt.dialects.linalg.structured import ITERATOR
from pyopt.ir import OPS, Builder, FloatType, Property, ScalarType, Value, element_of
from pyopt.ir.codecs import enum
from pyopt.ir.types import compatible_shapes
from pyopt.syntax.forms import add_upgrade
from pyopt.syntax.legacy.upgrades import OLD_ATTRIBUTES, UP_TO_TYPES, OldOp, Outcome, upgrades

ON_FLOATS = rf"{UP_TO_TYPES}\w+<[\d?x]*b?f\d"

OLD_ATTRIBUTES["#linalg.iterator_type<window>"] = ITERATOR.encode(linalg.REDUCTION)
for name in ("nwc_max", "nwc_min", "nhwc_max", "nhwc_min"):  # on floats, these were the same as the signed ones
    add_upgrade(f"linalg.pooling_{name}_unsigned", f"linalg.pooling_{name}", before=ON_FLOATS)


def as_generic(op: linalg.Structured) -> linalg.Generic:
    [body] = op.regions[0].take_blocks()
    return linalg.Generic(op.inputs, op.outputs, indexing_maps=op.maps, iterator_types=op.iterators, body=body)


class Product(OldOp, Notated, Casting):
    """A matmul or a batch_matmul whose name said what that op's maps or its cast say today."""

    always_unsigned: ClassVar[bool] = False

    @property
    def is_unsigned(self) -> bool:
        return self.always_unsigned or super().is_unsigned


class Windowed(OldOp, Convolution):
    """A convolution in a layout for which no op has a name today."""


class PlainProduct(OldOp, Notated):
    """A sum of products, without strides, that no named op can express today."""


def _define(family: type[OldOp], name: str, loops: str, access: str, **facts: Any) -> None:
    type(name, (family,), {"loops": loops, "access": access, **facts}, was=f"linalg.{name}")


_define(Product, "matmul_transpose_a", "m n k", "[k,m] [k,n] -> [m,n]")
_define(Product, "matmul_transpose_b", "m n k", "[m,k] [n,k] -> [m,n]")
_define(Product, "matmul_unsigned", "m n k", "[m,k] [k,n] -> [m,n]", always_unsigned=True)
_define(Product, "batch_matmul_transpose_a", "b m n k", "[b,k,m] [b,k,n] -> [b,m,n]")
_define(Product, "batch_matmul_transpose_b", "b m n k", "[b,m,k] [b,n,k] -> [b,m,n]")
_define(PlainProduct, "matmul_column_major", "n m k", "[k,m] [n,k] -> [n,m]")
_define(PlainProduct, "conv_1d_nwc", "n w f kw c", "[n,w+kw,c] [f,kw,c] -> [n,w,f]")
_define(PlainProduct, "conv_3d_ndhwc", "n d h w f kd kh kw c", "[n,d+kd,h+kh,w+kw,c] [f,kd,kh,kw,c] -> [n,d,h,w,f]")
_define(Windowed, "conv_1d_input_ncw_filter_wcf", "n f w kw c", "[n,c,w+kw] [kw,c,f] -> [n,f,w]")
_define(Windowed, "conv_2d_input_nchw_filter_hwcf", "n f h w kh kw c", "[n,c,h+kh,w+kw] [kh,kw,c,f] -> [n,f,h,w]")
_define(
    Windowed,
    "conv_3d_input_ncdhw_filter_dhwcf",
    "n f d h w kd kh kw c",
    "[n,c,d+kd,h+kh,w+kw] [kd,kh,kw,c,f] -> [n,f,d,h,w]",
)


class SoftPlus(OldOp, Notated, was="linalg.soft_plus_2d"):
    loops, access = "m n", "[m,n] -> [m,n]"

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        x = convert(b, elements[0], elements[1].type)
        return compute(b, "log", compute(b, "add", b.constant(1, x.type), compute(b, "exp", x)))


@upgrades(Product)
def upgrade_product(op: Product, b: Builder) -> Outcome:
    kind = linalg.Matmul if len(op.loop_names) == 3 else linalg.BatchMatmul
    cast = "cast_unsigned" if op.is_unsigned else None
    return kind(op.inputs, op.outputs, indexing_maps=op.maps, cast=cast)


@upgrades(Windowed, PlainProduct, SoftPlus)
def generalize(op: linalg.Named, b: Builder) -> Outcome:
    return as_generic(op)


class Elemwise(OldOp, Pointwise, Casting):
    """It converted its inputs to the type of its output, and broadcast those of rank 0."""

    fun: Property[str]

    @property
    def function(self) -> str:
        """The unsigned maximum of floats was their maximum."""
        is_float = isinstance(element_of(self.operands[-1].type), FloatType)
        return self.fun.replace("_unsigned", "_signed") if is_float and self.fun.startswith("m") else self.fun

    def payload(self, b: Builder, elements: list[Value]) -> Value:
        *inputs, output = elements
        return compute(b, self.function, *(convert(b, each, output.type, self.is_unsigned) for each in inputs))


class ElemwiseUnary(Elemwise, was="linalg.elemwise_unary"):
    arity = 1
    fun = Property(enum("linalg.unary_fn", [name for name in ARITIES if ARITIES[name] == 1]), default="exp")


class ElemwiseBinary(Elemwise, was="linalg.elemwise_binary"):
    arity = 2
    fun = Property(enum("linalg.binary_fn", [name for name in ARITIES if ARITIES[name] == 2]), default="add")


@upgrades(Elemwise)
def upgrade_elemwise(op: Elemwise, b: Builder) -> Outcome:
    """linalg.elementwise neither converts nor takes scalars, so some become a linalg.generic"""
    output = op.outputs[0].type
    are_alike = all(type(each.type) is type(output) and each.type.element is output.element for each in op.inputs)
    if are_alike and len(set(op.maps)) == 1:
        return linalg.Elementwise(op.inputs, op.outputs, kind=op.function)
    return as_generic(op)


@upgrades(linalg.Fill)
def convert_filler(op: linalg.Fill, b: Builder) -> Outcome:
    """it converted the value to the type of the output's elements"""
    op.check_operand_counts()
    value, output = op.operands
    element = element_of(output.type)
    if value.type is element or not (isinstance(value.type, ScalarType) and isinstance(element, ScalarType)):
        return None
    return linalg.fill(convert(b, value, element), output)


@upgrades(linalg.Map)
def take_output_element(op: linalg.Map, b: Builder) -> Outcome:
    """its body took no argument for the output"""
    if len(op.outputs) != 1 or len(op.body.arguments) != len(op.inputs):
        return None
    op.body.add_argument(element_of(op.outputs[0].type))
    return op


@upgrades(OPS["linalg.conv_2d_ngchw_fgchw"])
def put_groups_first(op: Convolution, b: Builder) -> Outcome:
    """in spite of its name, its filter had the groups first"""
    op.check_operand_counts()
    filter, output = (linalg.shape_of(operand.type) for operand in op.operands[1:])
    if (len(filter), len(output)) != (5, 5) or compatible_shapes(filter[:2], (output[2], output[1])):
        return None
    if not compatible_shapes(filter[:2], output[1:3]):
        return None
    return OPS["linalg.conv_2d_ngchw_gfchw"](op.inputs, op.outputs, strides=op.strides, dilations=op.dilations)
