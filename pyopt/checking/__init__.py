"""Compares a changed program with the original, by running both on the same random inputs.

checker.py    --verify-semantics and --check-against. Start here.
functions.py  one function under check, and the inputs on which it is defined
inputs.py     its random arguments
outcomes.py   what a call leaves behind, and where two calls differ
native.py     runs a function that is lowered too far for the interpreter
reducing/     pyopt-reduce, which shrinks a failing input
"""

from pyopt.checking.checker import Checker, check_against
