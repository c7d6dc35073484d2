"""The names that the runner's helpers had until MLIR 14: @print_memref_f32 is today's @printMemrefF32.

A text that calls them may be valid MLIR 22 and so never be upgraded. That is why this is not in legacy/: whatever runs
a module asks here too.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from pyopt.dialects import func
from pyopt.dialects.builtin import Module

OLD_HELPER = r"(_mlir_ciface_)?(print_(?:memref_\w+|[fiu]\d\d|open|close|comma|newline|flops|c_string)|nano_time)"


def modern_helper_name(name: str) -> str:
    """Any other name stays as it is."""
    if not (found := re.fullmatch(OLD_HELPER, name)):
        return name
    return (found[1] or "") + re.sub(r"_(\w)", lambda letter: letter[1].upper(), found[2])


def rename_helpers(module: Module, is_provided: Callable[[str], object] = lambda name: False) -> None:
    """Those that the module declares and does not define, unless the user provides them."""
    taken = {op.properties.get("sym_name") for op in module.body}
    names = {}
    for function in module.body:
        if isinstance(function, func.Function) and not any(region.blocks for region in function.regions):
            old = function.properties.get("sym_name", "")
            if (new := modern_helper_name(old)) not in taken and new != old and not is_provided(old):
                function.remark(f"declares @{old}, which was upgraded to @{new}")
                names[old] = function.properties["sym_name"] = new
    for op in module.body.walk() if names else ():
        key = "value" if isinstance(op, func.Constant) else "callee" if "callee" in op.properties else "global_name"
        if op.properties.get(key) in names and op.enclosing(Module) is module:
            op.properties[key] = names[op.properties[key]]
