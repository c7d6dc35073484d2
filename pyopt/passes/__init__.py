"""The table of passes and pipelines, and the runner.

    table.py       every pass, by the name of its flag. Start here.
    definition.py  how a function's signature and docstring become options and help
    runner.py      turns flags into steps, and runs them
    pipelines.py   flags that stand for other flags; optimize.py is the largest
    nested.py      mlir-opt's -pass-pipeline text; scope.py runs a pass on only some ops
    loops.py, affine.py   passes that apply a transform to every loop
    script/        the interpreter of transform scripts
    older.py, lacking.py  flags of older versions of MLIR, and passes that pyopt does not have

Most passes' own functions are in `pyopt.transforms` and `pyopt.conversions`.
"""

from pyopt.passes.definition import Option, Pass
from pyopt.passes.nested import parse_pipeline, spell_pipeline
from pyopt.passes.runner import Observer, Step, expand, find_pass, parse_step, parse_steps, run_steps, run_steps_on
from pyopt.passes.table import PASSES
