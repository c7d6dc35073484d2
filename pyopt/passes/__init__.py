"""The table of passes and pipelines, and the runner."""

from pyopt.passes.definition import Option, Pass
from pyopt.passes.nested import parse_pipeline, spell_pipeline
from pyopt.passes.runner import Observer, Step, expand, find_pass, parse_step, parse_steps, run_steps, run_steps_on
from pyopt.passes.table import PASSES
