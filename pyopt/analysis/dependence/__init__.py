"""The dependence analysis: which iterations of loops touch the same memory, and so must keep their order.

Start at conflicts.py.

    accesses.py      the part of a buffer that an op reads or writes
    origins.py       whether two buffers can be the same memory, judged from all the calls in the module
    formulas.py      loop bounds and subscripts as constraints in the notation of isl, the integer set library
    conflicts.py     the pairs of iterations in which two accesses meet, which is what the transforms ask
    integer_sets.py  isl itself, which holds those pairs. It is imported only when two accesses share a buffer
"""

from pyopt.analysis.dependence.accesses import Access, Span, accesses_of, are_apart, spans_of
from pyopt.analysis.dependence.conflicts import Conflict, Dependences, Statement, analysing
from pyopt.analysis.dependence.origins import BufferOrigins
