"""The dependence analysis: which iterations of loops touch the same memory, and so must keep their order.

accesses.py       the part of a buffer that an op reads or writes
buffers.py        whether two buffers can be the same memory
conflicts.py      the pairs of iterations in which two accesses meet, which is what the transforms ask
integer_sets.py   isl, which holds those pairs. It is imported only when two accesses share a buffer
"""

from pyopt.analysis.dependence.accesses import Access, Span, accesses_of, are_apart, spans_of
from pyopt.analysis.dependence.conflicts import Conflict, Dependences, Statement, analysing
from pyopt.analysis.dependence.origins import BufferOrigins
