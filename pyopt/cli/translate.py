"""The pyopt-translate command."""

from __future__ import annotations

import click

from pyopt.backend import translate
from pyopt.cli.command import Command, flag, input_argument, output_option, version_option
from pyopt.cli.files import read_source, write_output
from pyopt.ir import Error
from pyopt.syntax import parse

EXAMPLES = """\b
Example:
  pyopt mm.mlir -lower-to-llvm | pyopt-translate -mlir-to-llvmir | llc -O3
"""


@click.command("pyopt-translate", cls=Command, epilog=EXAMPLES)
@input_argument
@output_option
@flag("--mlir-to-llvmir", "--neon-mlir-to-llvmir", "--sve-mlir-to-llvmir", "to_llvm_ir", help="Write LLVM IR.")
@flag("-g", "debug", help="Add line information, for debuggers and profilers.")
@version_option
def main(path: str, output: str, to_llvm_ir: bool, debug: bool) -> None:
    """Translate MLIR in the llvm dialect to LLVM IR. Reads FILE, or stdin."""
    if not to_llvm_ir:
        raise Error("no translation was chosen; add -mlir-to-llvmir")
    write_output(output, translate(parse(read_source(path)), debug=debug))
