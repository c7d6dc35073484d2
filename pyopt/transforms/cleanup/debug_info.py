"""Forgetting where ops came from."""

from __future__ import annotations

from pyopt.ir import Operation
from pyopt.ir.diagnostics import UNKNOWN_LOCATION


def strip_debug_info(root: Operation) -> None:
    """Make the location of every op and block argument unknown. Later messages then name no line."""
    for op in root.walk():
        op.location = UNKNOWN_LOCATION
        for region in op.regions:
            for block in region.blocks:
                block.argument_locations.clear()
