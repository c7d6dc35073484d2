"""The scf dialect: structured control flow, whose loops and branches hold their bodies as regions.

The ops are in branches.py (start there), loops.py and parallel.py. The canonical patterns are in patterns.py and
condition_patterns.py.
"""

from pyopt.dialects.scf.branches import Choice, Conditional, ExecuteRegion, If, IndexSwitch, Yield, if_then
from pyopt.dialects.scf.loops import Condition, For, While, for_loop
from pyopt.dialects.scf.parallel import Forall, InParallel, Parallel, Reduce, ReduceReturn, forall_loop, parallel_loop
from pyopt.ir.interfaces.loops import CountedLoop, Loop, RangeLoop
