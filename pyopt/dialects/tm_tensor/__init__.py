"""torch-mlir's tm_tensor dialect: what PyTorch needs beyond linalg. Most of it is in ../common/linalg_ext.py."""

from __future__ import annotations

from pyopt.dialects.common import linalg_ext
from pyopt.dialects.common.linalg_ext import OPERANDS, OPERANDS_AND_BODY, RESULTS
from pyopt.ir import FloatAttr, FloatType, Property, i1
from pyopt.ir.codecs import attribute


class Yield(linalg_ext.Yield, name="tm_tensor.yield"):
    parent_names = tuple(f"tm_tensor.{name}" for name in ("scan", "sort", "topk", "scatter"))


class Scan(linalg_ext.Scan, name="tm_tensor.scan"):
    format = f"dimension ( $dimension ) inclusive ( $inclusive ) attrs {OPERANDS_AND_BODY}"


class Sort(linalg_ext.Sort, name="tm_tensor.sort"):
    pass


class TopK(linalg_ext.TopK, name="tm_tensor.topk"):
    pass


class Scatter(linalg_ext.Scatter, name="tm_tensor.scatter"):
    pass


class Attention(linalg_ext.Extension, name="tm_tensor.attention"):
    """softmax(Q Kᵀ * scale + mask) V, over any leading batch dimensions. The default scale is 1 / √(Q's last extent).

    A mask of i1 says which scores count, and a row in which none does gives zeros.

    %r = tm_tensor.attention ins(%q, %k, %v : tensor<4x8xf32>, tensor<6x8xf32>, tensor<6x2xf32>)
        outs(%out : tensor<4x2xf32>) -> tensor<4x2xf32>
    """

    scale = Property(attribute(FloatAttr, "a float"), default=None)
    format = f"attrs {OPERANDS} {RESULTS}"

    def verify(self) -> None:
        self.check_counts(3, 4)
        super().verify()
        query, key, value, *masks = self.inputs
        element, rank = query.type.element, query.type.rank
        self.require(isinstance(element, FloatType), "can only be computed on floats")
        self.require(rank >= 2 and all(v.type.rank == rank for v in self.operands), "needs one rank, of 2 or more")
        *batch, rows, depth = query.type.shape
        self.check_operand("keys", key, (*batch, None, depth), element)
        self.check_operand("values", value, (*batch, key.type.shape[-2], None), element)
        self.check_operand("output", self.outputs[0], (*batch, rows, value.type.shape[-1]), element)
        for mask in masks:
            scores = zip(mask.type.shape, (*batch, rows, key.type.shape[-2]), strict=True)
            shape = tuple(1 if given == 1 else wanted for given, wanted in scores)
            self.check_operand("mask", mask, shape, i1 if mask.type.element is i1 else element)
