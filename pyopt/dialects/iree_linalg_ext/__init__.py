"""The ops of IREE's iree_linalg_ext dialect that JAX's programs use. They are defined in ../common/linalg_ext.py."""

from __future__ import annotations

from pyopt.dialects.common import linalg_ext
from pyopt.dialects.common.linalg_ext import OPERANDS_AND_BODY
from pyopt.ir import Property
from pyopt.ir.codecs import BOOL


class Yield(linalg_ext.Yield, name="iree_linalg_ext.yield"):
    parent_names = tuple(f"iree_linalg_ext.{name}" for name in ("scan", "sort", "topk", "scatter"))


class Scan(linalg_ext.Scan, name="iree_linalg_ext.scan"):
    pass


class Sort(linalg_ext.Sort, name="iree_linalg_ext.sort"):
    is_stable = Property(BOOL, default=False)  # every sort is stable here
    format = f"attrs dimension ( $dimension ) (is_stable ( $is_stable ))? {OPERANDS_AND_BODY}"


class TopK(linalg_ext.TopK, name="iree_linalg_ext.topk"):
    pass


class Scatter(linalg_ext.Scatter, name="iree_linalg_ext.scatter"):
    format = f"attrs (dimension_map = $dimension_map)? unique_indices ( $unique_indices ) {OPERANDS_AND_BODY}"
