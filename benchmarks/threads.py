"""One matmul on one thread and on two. Thread counts are read once, so each count gets a process of its own."""

from __future__ import annotations

from harness import Options, Times, in_new_process, race, table, use_threads

FORALL = '-tile="sizes=256,256,256 loop=forall" -tile=32,32,32 -tile=8,8,8 -vectorize'
PASSES = {"`scf.forall` over tiles": FORALL, "`-optimize`": "-optimize"}


def measure(threads: int, size: int, rounds: int) -> Times:
    use_threads(threads)
    from kernels import matmul  # loads OpenBLAS

    kernel = matmul(size, size, size)
    jobs = {name: kernel.checked(name, kernel.compiled(passes)) for name, passes in PASSES.items()}
    return race({**jobs, "OpenBLAS": kernel.numpy}, rounds)


def report(options: Options) -> str:
    size = 64 if options.quick else 1024
    one, two = (in_new_process(measure, threads, size, options.rounds(31)) for threads in (1, 2))
    return table(
        {
            f"{size}×{size}×{size}": name,
            "One thread": f"{one.gflops(name, 2 * size**3):.0f}",
            "Two threads": f"{two.gflops(name, 2 * size**3):.0f}",
            "Gain": f"{one.seconds(name) / two.seconds(name):.2f}×",
            "× OpenBLAS on two": f"{two.speedup(name, 'OpenBLAS'):.2f}",
        }
        for name in one.rounds
    )
