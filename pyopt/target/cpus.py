"""The features that code generation cares about, by CPU name and by the features that imply them."""

from __future__ import annotations

# A feature or an architecture level, and those that come with it.
IMPLIED = {
    "avx": "sse4.2",
    "avx2": "avx",
    "fma": "avx",
    "avxvnni": "avx2",
    "avx512f": "avx2 fma",
    "avx512bw": "avx512f",
    "avx512vl": "avx512f",
    "avx512vnni": "avx512f",
    "dotprod": "neon",
    "i8mm": "neon",
    "bf16": "neon",
    "sve": "neon",
    "sve2": "sve",
    "v8.4a": "dotprod",
    "v8.5a": "v8.4a",
    "v8.6a": "v8.5a i8mm bf16",
    "v8.7a": "v8.6a",
    "v8.8a": "v8.7a",
    "v8.9a": "v8.8a",
    "v9a": "v8.5a",
    "v9.1a": "v9a v8.6a",
    "v9.2a": "v9.1a",
    "v9.3a": "v9.2a",
    "v9.4a": "v9.3a",
}

# Features, and the CPUs that have them. Any other CPU is taken to have only its architecture's baseline.
_FAMILIES = {
    "sse4.2": "x86-64-v2 nehalem westmere silvermont goldmont tremont",
    "avx": "sandybridge ivybridge btver2",
    "avx2 fma": "x86-64-v3 haswell broadwell skylake znver1 znver2 znver3",
    "avxvnni fma": "alderlake raptorlake meteorlake arrowlake lunarlake pantherlake sierraforest",
    "avx512bw avx512vl": "x86-64-v4 skylake-avx512 cannonlake",
    "avx512bw avx512vl avx512vnni": "cascadelake cooperlake icelake-client icelake-server tigerlake rocketlake znver4",
    "avx512bw avx512vl avx512vnni avxvnni": "sapphirerapids emeraldrapids graniterapids znver5",
    "dotprod": "cortex-a55 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-x1 neoverse-n1 apple-m1",
    "dotprod i8mm bf16": "apple-m2 apple-m3 apple-m4 ampere1 oryon-1",
    "sve": "a64fx",
    "dotprod i8mm bf16 sve": "neoverse-v1",
    "dotprod i8mm bf16 sve2": "neoverse-n2 neoverse-n3 neoverse-v2 neoverse-v3 grace cortex-a510 cortex-a520 "
    "cortex-a710 cortex-a715 cortex-a720 cortex-x2 cortex-x3 cortex-x4",
}
CPU_FEATURES = {cpu: features.split() for features, cpus in _FAMILIES.items() for cpu in cpus.split()}
BASELINES = {"x86_64": ["sse2"], "aarch64": ["neon"]}


def with_implied(feature: str) -> set[str]:
    return {feature}.union(*map(with_implied, IMPLIED.get(feature, "").split()))
