"""Every op above the llvm dialect can be interpreted and can be lowered, or else there is a reason why not."""

import pkgutil
from importlib import import_module

import pytest

import pyopt.conversions
import pyopt.syntax
from pyopt.dialects import arith, llvm
from pyopt.interpreter import SEMANTICS
from pyopt.ir import OPS
from pyopt.rewrite import Rules

NOT_INTERPRETED = {
    "builtin.module": "only holds symbols",
    "func.func": "is run by a call",
    "memref.global": "is read by memref.get_global",
    "ml_program.global": "is read by its loads",
    "tensor.parallel_insert_slice": "is run by its scf.forall",
}
WITHOUT_RULES = {
    "builtin.module": "stays",
    "linalg.index": "becomes a variable of its structured op's loops",
    "linalg.yield": "goes with its structured op",
    "tensor.parallel_insert_slice": "is bufferized with its scf.forall",
    "vector.yield": "goes with its vector.mask",
    **{
        f"scf.{name}": "is flattened by -convert-scf-to-cf, block by block"
        for name in ("execute_region", "for", "if", "index_switch", "parallel", "while")
    },
}


def lowering_rules():
    """Every rule set of the conversions, and of the transforms that -lower-to-llvm runs."""
    names = [module.name for module in pkgutil.walk_packages(pyopt.conversions.__path__, "pyopt.conversions.")]
    names += [f"pyopt.transforms.{name}" for name in ("structured.decompose", "bufferize.prepare", "bufferize.ops")]
    names.append("pyopt.transforms.structured.destinations")
    found = (value for name in names for value in vars(import_module(name)).values())
    return sum((value for value in found if isinstance(value, Rules)), Rules())


def is_lowered(kind, rules):
    """The rules for all elementwise ops only change their types. A terminator goes with the op that holds it."""
    has_rule = set(rules[kind]) - set(rules[arith.Elementwise])
    return has_rule or issubclass(kind, llvm.Intrinsic) or (kind.is_terminator and kind.parent_names)


def is_interpreted(kind, _):
    return any(family in SEMANTICS for family in kind.__mro__)


@pytest.mark.parametrize(("is_covered", "reasons"), [(is_interpreted, NOT_INTERPRETED), (is_lowered, WITHOUT_RULES)])
def test_the_ops_left_out_are_those_with_a_reason(is_covered, reasons):
    rules = lowering_rules()
    ours = (kind for kind in OPS.values() if kind.__module__.startswith("pyopt.dialects."))
    ours = (kind for kind in ours if not kind.name.startswith("transform."))  # a script is no part of the program
    left_out = {kind.name for kind in ours if not kind.name.startswith("llvm.") and not is_covered(kind, rules)}
    assert left_out == set(reasons)
