"""The largest error of each function of -approximate-math, against the C library's f64 one.

python benchmarks/ulps.py [STEP]    tries every STEPth f32; the default, 251, takes ten seconds
"""

import sys

import numpy as np

import pyopt

# Each computes %y from %x. T stands for their type.
FUNCTIONS = {name: f"%y = math.{name} %x : T" for name in ("exp", "log", "tanh", "erf", "sin", "cos")}
FUNCTIONS["sigmoid"] = """%one = arith.constant dense<1.0> : T
    %n = arith.negf %x : T
    %e = math.exp %n : T
    %d = arith.addf %e, %one : T
    %y = arith.divf %one, %d : T"""


def power(exponent):
    return f"%n = arith.constant dense<{exponent}.0> : T\n%y = math.powf %x, %n : T"


def compiled(body, element, passes=""):
    """A function of an array whose length is a multiple of 8."""
    text = f"""func.func @f(%in: memref<?x{element}>, %out: memref<?x{element}>) {{
      %c0 = arith.constant 0 : index
      %size = memref.dim %in, %c0 : memref<?x{element}>
      affine.for %i = 0 to %size step 8 {{
        %x = vector.load %in[%i] : memref<?x{element}>, T
        {body}
        vector.store %y, %out[%i] : memref<?x{element}>, T
      }}
      return
    }}"""
    function = pyopt.compile(text.replace("T", f"vector<8x{element}>"), passes).f

    def run(x):
        function(x, y := np.empty_like(x))
        return y

    return run


def errors(got, exact):
    """In units of the last place of an f32. A wrong NaN, infinity or sign is an infinite error."""
    rounded = exact.astype(np.float32)
    ulp = np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 24, -149))
    error = np.where(np.isinf(got) & (got == rounded), 0, np.nan_to_num(abs(got - exact) / ulp, nan=np.inf))
    error[np.signbit(got) != np.signbit(exact)] = np.inf
    error[np.isnan(got) & np.isnan(exact)] = 0
    return error


def largest_error(name, body, batches):
    """And the argument that gives it."""
    ours, reference, worst = compiled(body, "f32", "-approximate-math"), compiled(body, "f64"), (0.0, 0.0)
    with np.errstate(all="ignore"):
        for x in batches:
            if name == "sigmoid":  # below this, the program's own exp(-x) overflows
                x = np.maximum(x, -88.72)
            error = errors(ours(x), reference(x.astype(np.float64)))
            worst = max(worst, (error.max(), x[error.argmax()]))
    return worst


def every(step):
    for start in range(0, 1 << 32, step << 16):
        yield (start + step * np.arange(1 << 16)).astype(np.uint32).view(np.float32)


if __name__ == "__main__":
    step = int(sys.argv[1]) if sys.argv[1:] else 251
    for name, body in (FUNCTIONS | {f"x ** {n}": power(n) for n in (3, -2, 11)}).items():
        print("{:8} {:.2f} ulps at {}".format(name, *largest_error(name, body, every(step))), flush=True)
