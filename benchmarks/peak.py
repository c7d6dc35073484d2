"""The most that one core can do: a loop of independent f32 multiply-adds that never touches memory."""

from __future__ import annotations

from functools import partial

from harness import Job, require

import pyopt
from pyopt.target import Target
from pyopt.target.machine import machine_of


def fma_loop(steps: int) -> tuple[Job, int]:
    """The job, and its number of operations."""
    machine = machine_of(Target())
    lanes, chains = machine.lanes(32), range(machine.registers * 3 // 4)  # enough chains to hide an FMA's latency
    vector = f"vector<{lanes}xf32>"
    types = ", ".join(vector for _ in chains)

    def each(template: str, separator: str = "\n") -> str:
        """One copy for each chain, with # for its number and @ for the next one."""
        return separator.join(template.replace("#", str(chain)).replace("@", str(chain + 1)) for chain in chains)

    # Chains start apart and the factor is an argument, so that LLVM can neither merge nor fold them.
    text = f"""func.func @kernel(%one: f32, %steps: index) -> f32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %ones = vector.broadcast %one : f32 to {vector}
      {each(f"%start# = arith.constant dense<#.0> : {vector}")}
      {each("%end#", ", ")} = scf.for %i = %c0 to %steps step %c1
          iter_args({each("%x# = %start#", ", ")}) -> ({types}) {{
        {each(f"%next# = vector.fma %x#, %ones, %ones : {vector}")}
        scf.yield {each("%next#", ", ")} : {types}
      }}
      %sum0 = arith.constant dense<0.0> : {vector}
      {each(f"%sum@ = arith.addf %sum#, %end# : {vector}")}
      %total = vector.reduction <add>, %sum{len(chains)} : {vector} into f32
      return %total : f32
    }}"""
    job = partial(pyopt.compile(text).kernel, 1.0, steps)
    total = lanes * sum(chain + steps for chain in chains)
    require(abs(job() - total) <= 1e-5 * total, "the FMA loop gives a wrong result")
    return job, 2 * lanes * len(chains) * steps
