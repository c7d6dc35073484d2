"""The pyopt-translate command."""

from __future__ import annotations

from pyopt.backend import translate
from pyopt.cli.command import FAILURE, Command, output_option, split_option, version_option
from pyopt.cli.files import read_source, write_output
from pyopt.cli.flags import Flag
from pyopt.cli.messages import show
from pyopt.files import MARKER, split_source
from pyopt.ir import Error
from pyopt.progress import showing_progress
from pyopt.syntax import parse

EXAMPLES = """\b
Example:
  pyopt mm.mlir -lower-to-llvm | pyopt-translate -mlir-to-llvmir | llc -O3
"""


@Command("pyopt-translate", EXAMPLES)
@output_option
@Flag("--mlir-to-llvmir", "--neon-mlir-to-llvmir", "--sve-mlir-to-llvmir", "to_llvm_ir", help="Write LLVM IR.")
@Flag("-g", "debug", help="Add line information, for debuggers and profilers.")
@split_option
@Flag("--mlir-disable-threading", hidden=True, expose_value=False)  # from scripts for mlir-translate
@version_option
def main(path: str, output: str, to_llvm_ir: bool, debug: bool, split_input_file: bool) -> int:
    """Translate MLIR in the llvm dialect to LLVM IR. Reads FILE, or stdin."""
    if not to_llvm_ir:
        raise Error("no translation was chosen; add -mlir-to-llvmir")
    source = read_source(path)
    texts, failed = [], False
    for part in split_source(source) if split_input_file else [source]:
        try:
            with showing_progress():
                texts.append(translate(parse(part), debug=debug))
        except Error as error:
            show(error.diagnostic)
            texts.append("")
            failed = True
    if output == "-" or not failed:
        write_output(output, f"{MARKER}\n".join(texts))
    return FAILURE if failed else 0
