"""Derives the polynomials of -approximate-math, and prints each with its largest relative error.

python benchmarks/coefficients.py
"""

import math

import numpy as np

erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def minimax(columns, wanted):
    """The mix of columns whose largest error is least, by Lawson's method: least squares, weighted by past errors."""
    weights, scales = np.ones(len(wanted)), abs(columns).max(axis=0)
    for _ in range(300):
        root = np.sqrt(weights)
        mix = np.linalg.lstsq(columns / scales * root[:, None], wanted * root)[0] / scales
        weights *= abs(columns @ mix - wanted) + 1e-30
        weights /= weights.sum()
    return mix


def fit(name, x, wanted, weight, count, dtype=np.float32):
    """Coefficients are rounded one at a time, so that the later ones make up for the rounding of the earlier."""
    columns, left, found = np.vander(x, count, increasing=True) * weight[:, None], wanted * weight, []
    for power in range(count):
        found.append(dtype(minimax(columns[:, power:], left)[0]))
        left = left - columns[:, power] * float(found[-1])
    print(f"{name} = ({', '.join(map(str, found))})  # {abs(left).max():.1e}")


def points(low, high):
    return low + (high - low) * (1 - np.cos(np.pi * (np.arange(600) + 0.5) / 600)) / 2


if __name__ == "__main__":
    r = points(-math.log(2) / 2, math.log(2) / 2)
    fit("EXP", r, np.expm1(r) / r, r / np.exp(r), 6)
    f = points(math.sqrt(0.5) - 1, math.sqrt(2) - 1)
    fit("LOG", f, (np.log1p(f) - f) / f**2, f**2 / np.log1p(f), 8)
    t = points(0, 0.2503)
    fit("SINE", t**2, np.sin(2 * np.pi * t) / t, t / np.sin(2 * np.pi * t), 5, np.float64)
    x = points(0, 1)
    fit("ERF_NEAR", x**2, erf(x) / x, x / erf(x), 6)
    x = points(1, 4)
    fit("ERF_FAR", x, erfc(x) ** 0.25, 4 * erfc(x) ** 0.75 / erf(x), 8)
