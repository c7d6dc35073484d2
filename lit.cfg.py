"""Runs the .mlir and .test files under tests/. A test that needs an outside tool says so with REQUIRES."""

import os
import platform
import shlex
import shutil
import sysconfig

import lit.formats

root = os.path.dirname(__file__)
config.name = "pyopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = root
config.test_exec_root = os.path.join(root, ".lit")

config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
for name in ("HOME", "XDG_CACHE_HOME", "PYTHONPATH", "PYTHONPYCACHEPREFIX"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
config.environment.update(OPENBLAS_THREAD_TIMEOUT="4", OMP_WAIT_POLICY="passive")  # idle threads sleep, and do not spin
file_check = os.path.join(root, "tests", "Inputs", "file_check.py")
config.substitutions.append((r"\bFileCheck\b", f"python -X utf8 {shlex.quote(file_check)}"))
config.substitutions.append(("%examples", os.path.join(root, "examples")))

# The feature, which is also the substitution after a %, and the program.
TOOLS = {
    "mlir-opt": "mlir-opt-22",
    "mlir-runner": "mlir-runner-22",
    "llc": "llc-22",
    "llvm-mca": "llvm-mca-22",
    "cc": "cc",
    "aarch64-gcc": "aarch64-linux-gnu-gcc",
    "qemu": "qemu-aarch64",
}
for feature, program in TOOLS.items():
    if path := shutil.which(program):
        config.available_features.add(feature)
        config.substitutions.append((rf"%{feature}\b", path))
config.available_features.add(platform.machine())
