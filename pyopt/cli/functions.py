"""What pyopt-run and pyopt-tune share: choosing the function, and the size of its arguments."""

from __future__ import annotations

from pyopt.cli.flags import Flag
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.ir.diagnostics import did_you_mean

size_option = Flag(
    "--size",
    metavar="N",
    within=(1, None),
    help="Each dynamic extent of the generated arguments. The default is 512, or less for high ranks.",
)


def find_function(module: Module, name: str) -> func.Function:
    functions = {op.sym_name: op for op in module.body if isinstance(op, func.Function) and not op.is_declaration}
    if name not in functions:
        hint = did_you_mean(name, functions) or (f"; choose one with -e: {', '.join(functions)}" if functions else "")
        raise Error(f"there is no function @{name} to run{hint}")
    functions[name].sym_visibility = None  # or a pass may drop it as unused
    return functions[name]
