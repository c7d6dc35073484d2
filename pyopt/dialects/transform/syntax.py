"""A named sequence is written as a function is."""

from pyopt.dialects.func.syntax import print_function, read_function
from pyopt.dialects.transform.sequences import NamedSequence
from pyopt.syntax.forms import prints, reads

reads("function_form", NamedSequence)(read_function)
prints(NamedSequence)(print_function)
