"""The ways in which a run can stop short."""

from pyopt.ir import Error


class Trap(Error):
    """The program did something that has no meaning, such as dividing by zero."""


class OutOfSteps(Error):
    """The program used up its step budget."""


class Unsupported(Error):
    """The program may be right, but the interpreter cannot run it."""
