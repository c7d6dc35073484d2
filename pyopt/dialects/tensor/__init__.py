"""The tensor dialect: arrays that are values, so that changing one gives another.

elements.py   empty, splat, from_elements, generate, extract and insert. Start here.
shapes.py     dim, rank, casts and reshapes
slices.py     extract_slice and the two ways to insert one
joining.py    pad and concat
indexing.py   gather and scatter
patterns.py   the canonical patterns; those that serve memrefs too are in ../shaped/
"""

from pyopt.dialects.tensor.elements import Computed, Empty, Extract, FromElements, Generate, Insert, Splat, Yield
from pyopt.dialects.tensor.indexing import Gather, Indexing, Scatter
from pyopt.dialects.tensor.joining import Concat, Pad
from pyopt.dialects.tensor.shapes import Bitcast, Cast, CollapseShape, Dim, ExpandShape, Rank, Reshape
from pyopt.dialects.tensor.slices import ExtractSlice, Insertion, InsertSlice, ParallelInsertSlice
