"""The earlier name of shaped/ops.py."""

from pyopt.dialects.shaped.ops import CollapseShape, ExpandShape, Slice, refines

__all__ = ["CollapseShape", "ExpandShape", "Slice", "refines"]
