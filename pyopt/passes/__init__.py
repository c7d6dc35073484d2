"""The table of passes and pipelines, and the runner.

    table.py       every pass, by the name of its flag. Start here.
    definition.py  how a function's signature and docstring become a pass's options and help
    runner.py      turns flags into steps, and runs them
    reports.py     copies of the module around each step, and their diff
    reproducers.py files that hold some IR and the pipeline that fails on it
    pipelines.py   flags that stand for other flags, such as -lower-to-llvm
    optimize.py    the pipeline of -optimize
    nested.py      reads and writes mlir-opt's -pass-pipeline text
    scope.py       runs a pass on only some ops, as a nested pipeline asks
    loops.py       the passes that apply a transform to every loop; affine.py has those for affine loops
    script/        the interpreter of transform scripts
    older.py       the flags of older versions of MLIR
    lacking.py     the passes of mlir-opt that pyopt does not have, for its error messages

Most passes' own functions are in `pyopt.transforms`, `pyopt.schedule` and `pyopt.conversions`.
"""

from pyopt.passes.definition import Option, Pass
from pyopt.passes.nested import parse_pipeline, spell_pipeline
from pyopt.passes.runner import Observer, Step, expand, find_pass, parse_step, parse_steps, run_steps, run_steps_on
from pyopt.passes.table import PASSES
