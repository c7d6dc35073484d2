"""The form in arm.lark. Most arm_sve.intr ops have only the generic form."""

from __future__ import annotations

from pyopt.dialects import arm_neon, arm_sve
from pyopt.dialects.arm import ArmOp
from pyopt.ir import Error, Operation, Type
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

WITH_BOTH_TYPES = (arm_neon.Sdot, arm_neon.Sdot2d)  # these spell out the type of each factor
NEON = (arm_neon.SMull, arm_neon.Smmla, arm_neon.Ummla, arm_neon.Usmmla, arm_neon.Bfmmla, *WITH_BOTH_TYPES)
SVE = (arm_sve.Portable, arm_sve.Bfmmla)


@reads("arm_form", *NEON, *SVE)
def read_instruction(r: Reader, kind: Kind, names: list[Name], factors: list[Type], result: Type) -> Operation:
    if len(factors) != (count := 2 if kind in WITH_BOTH_TYPES else 1):
        raise Error(f"'{r.name}' expects {count} types before 'to'")
    accumulator = [] if kind is arm_neon.SMull else [result]
    return kind.assemble(r.values(names, [*accumulator, factors[0], factors[-1]]), [result])


@prints(*NEON, *SVE)
def print_instruction(p: Printer, op: ArmOp) -> str:
    factors = op.operands[-2 if isinstance(op, WITH_BOTH_TYPES) else -1 :]
    return f" {p.list(op.operands)}{p.attrs(op)} : {p.types(factors)} to {p[op.result.type]}"
