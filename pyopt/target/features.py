"""Asks LLVM which features a CPU has, so that pyopt needs no table of CPUs.

llvmlite has no call for that. But LLVM inlines a function only into one that has all of its features. So each feature
gets a function that needs it, and the answer is in which calls are gone after inlining.

This file is also a script, since LLVM complains on stderr, and may abort, on a name that it does not know.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

# The features whose instructions pyopt or LLVM may emit, and that the machine which runs the code must therefore have.
FEATURES = {
    "x86_64": (
        *("sse2", "sse4.2", "avx", "avx2", "fma", "f16c", "avxvnni"),
        *("avx512f", "avx512bw", "avx512vl", "avx512vnni", "avx512bf16", "avx512fp16"),
        *("sse3", "ssse3", "sse4.1", "sse4a", "popcnt", "lzcnt", "bmi", "bmi2", "movbe", "gfni", "fma4", "xop", "tbm"),
        *("avx512dq", "avx512cd", "avx512vbmi", "avx512vbmi2", "avx512bitalg", "avx512vpopcntdq", "avx512ifma"),
        *("avxifma", "avxneconvert", "avxvnniint8", "avxvnniint16", "avx10.2", "egpr"),
    ),
    "aarch64": ("neon", "fullfp16", "dotprod", "i8mm", "bf16", "sve", "sve2", "lse"),
}


def present(triple: str, cpu: str, attributes: str, *features: str) -> list[str]:
    """Those of the features that the CPU has, once the attributes (as in -mattr) have been applied."""
    import llvmlite.binding as binding

    def function(name: str, attributes: str, body: str) -> str:
        return f'define void @{name}() "target-cpu"="{cpu}" "target-features"="{attributes}" {{\n{body}\nret void }}\n'

    text = f'target triple = "{triple}"\n@effect = external global i8\n'
    for at, feature in enumerate(features):
        text += function(f"needs{at}", f"{attributes},+{feature}".lstrip(","), "store volatile i8 0, ptr @effect")
    text += function("caller", attributes, "\n".join(f"call void @needs{at}()" for at in range(len(features))))

    binding.initialize_all_targets()
    machine = binding.Target.from_triple(triple).create_target_machine()
    with binding.create_context() as context, binding.parse_assembly(text, context) as module:
        builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=1))
        builder.getModulePassManager().run(module, builder)
        left = str(module.get_function("caller"))
    return [feature for at, feature in enumerate(features) if f"@needs{at}(" not in left]


def present_in_subprocess(*arguments: str) -> Sequence[str]:
    """As `present`, in a new process. It gives none if LLVM gives up; compiling for that target then says why."""
    import subprocess

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", __file__, *arguments]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    return process.stdout.decode().split()


if __name__ == "__main__":
    print(*present(*sys.argv[1:]))
