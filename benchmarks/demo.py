"""One matmul, compiled in four ways, checked against NumPy and timed."""

from __future__ import annotations

from harness import race, use_threads

SIZE = 512
WAYS = {"untiled": "", "-tile": "-tile", "-tile -vectorize": "-tile -vectorize", "-optimize": "-optimize"}


def main() -> None:
    use_threads(1)
    from kernels import blog_matmul, matmul  # loads OpenBLAS

    print(f"linalg.matmul on {SIZE}×{SIZE} f32 matrices, on one thread\n")
    untiled = None
    for name, passes in (WAYS | {"NumPy": None}).items():
        kernel = (matmul if name == "-optimize" else blog_matmul)(SIZE, SIZE, SIZE)
        job = kernel.checked(name, kernel.numpy if passes is None else kernel.compiled(passes))
        times = race({name: job}, rounds=3)
        seconds, gflops = times.seconds(name), times.gflops(name, kernel.operations)
        untiled = untiled or seconds
        print(f"  {name:18}{seconds * 1e3:8.1f} ms{gflops:8.1f} GFLOP/s{untiled / seconds:8.1f}×", flush=True)
    print("\nEvery result agrees with NumPy's. `make bench` measures much more.")


if __name__ == "__main__":
    main()
