"""Polynomials modulo x^n - 1, with coefficients of type i32. docs/your-own-dialect.md walks through this file."""

import numpy as np

from pyopt.dialects import arith, scf, tensor
from pyopt.ir import DenseElements, TensorType, codecs, i32
from pyopt.ir.attributes import to_signed
from pyopt.ir.constraints import exactly, instance, same_as
from pyopt.plugin import (
    CustomAttribute,
    CustomType,
    Dialect,
    Error,
    Operand,
    Operation,
    Property,
    Result,
    evaluates,
    lowers,
)

POLY = Dialect("poly")


class PolyType(CustomType, name="poly.poly"):
    """!poly.poly<4> has the coefficients of 1, x, x^2 and x^3, and x^4 is 1 again."""

    size: int

    def check(self):
        if self.size < 1:
            raise Error("a polynomial needs at least one coefficient")

    def representation(self):
        return TensorType((self.size,), i32)


class Coefficients(CustomAttribute, name="poly.coefficients"):
    """#poly.coefficients<1, 0, 3> is 1 + 3x^2."""

    numbers: tuple[int, ...]


POLYNOMIAL = instance(PolyType, "a polynomial")


class Constant(Operation, name="poly.constant"):
    """A polynomial that is known at compile time.

    %p = poly.constant #poly.coefficients<1, 0, 3, 0> : !poly.poly<4>
    """

    is_pure = True
    value = Property(codecs.attribute(Coefficients, "#poly.coefficients<...>"))
    result = Result(POLYNOMIAL)
    format = "$value attrs : type($result)"

    def verify(self):
        self.require(len(self.value.numbers) == self.result.type.size, "needs one coefficient for each power of x")

    def constant_value(self):
        return self.value


@POLY.constant
def make_constant(attribute, type):
    return Constant(value=attribute, result=type) if isinstance(attribute, Coefficients) else None


class Binary(Operation):
    """An op on two polynomials.

    %r = {name} %p, %q : !poly.poly<4>
    """

    is_pure = is_commutative = True
    lhs = Operand(same_as("result"))
    rhs = Operand(same_as("result"))
    result = Result(POLYNOMIAL)
    format = "$lhs , $rhs attrs : type($result)"

    def infer_types(self):
        return [self.lhs.type]

    def fold(self):
        """Two constants give a third."""
        if self.lhs.constant and self.rhs.constant:
            numbers = self.compute(self.lhs.constant.numbers, self.rhs.constant.numbers)
            return Coefficients(tuple(to_signed(number, 32) for number in numbers))
        return None


class Add(Binary, name="poly.add"):
    """The sum of two polynomials."""

    def compute(self, p, q):
        return [a + b for a, b in zip(p, q, strict=True)]


class Mul(Binary, name="poly.mul"):
    """The product of two polynomials, in which the powers of x wrap around."""

    def compute(self, p, q):
        return [sum(p[i] * q[k - i] for i in range(len(p))) for k in range(len(p))]


class Eval(Operation, name="poly.eval"):
    """The value of a polynomial at a point.

    %y = poly.eval %p at %x : !poly.poly<4>
    """

    is_pure = True
    polynomial = Operand(POLYNOMIAL)
    point = Operand(exactly(i32))
    result = Result(exactly(i32))
    format = "$polynomial at $point attrs : type($polynomial)"


@POLY.pattern(Add)
def factor(op, b):
    """p * q + p * r  →  p * (q + r)"""
    left, right = op.lhs.owner, op.rhs.owner
    if isinstance(left, Mul) and isinstance(right, Mul) and left.lhs is right.lhs:
        return b(Mul(left.lhs, b(Add(left.rhs, right.rhs))))
    return None


# What the ops mean. The interpreter holds a polynomial as an array, and wraps each result to 32 bits.


@evaluates(Constant)
def evaluate_constant(op):
    return np.array(op.value.numbers)


@evaluates(Binary)
def evaluate_binary(op, p, q):
    return np.array(op.compute(p.tolist(), q.tolist()), object)


@evaluates(Eval)
def evaluate_at_point(op, p, x):
    return to_signed(sum(a * int(x) ** power for power, a in enumerate(p.tolist())), 32)


# How they are compiled. `b.lowered(p)` is a polynomial as the tensor of its coefficients.


def loop(b, count, start, step):
    """value = start; for i in range(count): value = step(b, i, value)"""
    op = scf.for_loop(b, 0, count, 1, [start])
    inner = b.at(op.body.terminator)
    op.body.terminator.values = [step(inner, op.induction_variable, op.iter_args[0])]
    return op.results[0]


@lowers(Constant)
def lower_constant(op, b):
    return b.materialize(DenseElements.of(op.result.type.representation(), op.value.numbers))


@lowers(Add)
def lower_add(op, b):
    return b(arith.AddI(b.lowered(op.lhs), b.lowered(op.rhs)))


@lowers(Mul)
def lower_mul(op, b):
    """for i, j: r[(i + j) mod n] += p[i] * q[j]"""
    p, q, size = b.lowered(op.lhs), b.lowered(op.rhs), op.result.type.size

    def add_row(b, i, r):
        def add_term(b, j, r):
            k = b(arith.RemUI(b(arith.AddI(i, j)), b.index(size)))
            term = b(arith.MulI(b(tensor.Extract(p, [i])), b(tensor.Extract(q, [j]))))
            return b(tensor.Insert(b(arith.AddI(b(tensor.Extract(r, [k])), term)), r, [k]))

        return loop(b, size, r, add_term)

    return loop(b, size, b.constant(0, p.type), add_row)


@lowers(Eval)
def lower_eval(op, b):
    """Horner's rule: from the highest power down, y = y * x + p[k]"""
    p, size = b.lowered(op.polynomial), op.polynomial.type.size

    def step(b, i, y):
        coefficient = b(tensor.Extract(p, [b(arith.SubI(b.index(size - 1), i))]))
        return b(arith.AddI(b(arith.MulI(y, op.point)), coefficient))

    return loop(b, size, b.constant(0, i32), step)
