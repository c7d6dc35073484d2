"""Runs a program for AArch64 on another machine: linked by the cross compiler, under qemu-user."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pyopt.backend.machine_code import compile_module
from pyopt.backend.runtime import link_helpers, link_serial_openmp, undefined_symbols
from pyopt.backend.sealing import export_only
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.target import Target


def emulate(module: Module, target: Target, shared_libs: Sequence[str], vscale: int) -> int:
    """The exit status of a program with a C `main`: minus the number of the signal, if one ended it."""
    link_helpers(module)
    link_serial_openmp(module)  # emulated time means nothing, and the cross compiler may lack the runtime
    export_only(module, ["main"])
    code = compile_module(module, target, "obj")
    if target.architecture != "aarch64" or not code.startswith(b"\x7fELF"):
        raise Error(f"cannot run code for {target.triple} here: only aarch64-linux-gnu is emulated")
    if shared_libs:
        raise Error("-shared-libs cannot be used for an emulated target")
    compiler = _require("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")
    emulator = _require("qemu-aarch64", "qemu-user")
    with TemporaryDirectory(prefix="pyopt-") as folder:
        object_file, program = Path(folder, "program.o"), Path(folder, "program")
        object_file.write_bytes(code)
        command = [compiler, "-static", str(object_file), "-lm", "-o", str(program)]
        linked = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if linked.returncode:
            raise _link_error(linked.stderr, module)
        sys.stdout.flush()
        cpu = f"max,sve-default-vector-length={16 * vscale}"
        return subprocess.run([emulator, "-cpu", cpu, program], cwd=folder).returncode  # a core dump goes there too


def _require(program: str, package: str) -> str:
    if path := shutil.which(program):
        return path
    raise Error(f"running AArch64 code needs {program}: install the package {package}, or use --interpret")


def _link_error(messages: str, module: Module) -> Error:
    missing = re.search(r"undefined reference to `(.*)'", messages)
    if missing and (user := undefined_symbols(module).get(missing[1])):
        return Error(f"unresolved symbol '{missing[1]}'", user.location)
    advice = "the cross compiler cannot link the program (its C library is the package libc6-dev-arm64-cross)"
    return Error(advice).with_note(messages.strip())
