"""Compiles object code without its large globals, and links both into a shared library with the system's C compiler."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from pyopt.backend.large_globals import Detached, detach_data
from pyopt.backend.machine_code import compile_module
from pyopt.backend.runtime import uses_openmp
from pyopt.backend.sealing import export_only
from pyopt.calling.names import FREE_SPARES, MANIFEST, WEIGHTS, WEIGHTS_START
from pyopt.dialects.builtin import Module
from pyopt.ir import Error
from pyopt.progress import show_stage
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.calling.manifest import Manifest


class ObjectCode(NamedTuple):
    code: bytes
    data: dict[str, Detached]  # what the code only declares
    uses_openmp: bool


def compile_object(module: Module, target: Target, exports: Collection[str]) -> ObjectCode:
    """For a lowered module that has its helpers."""
    export_only(module, exports)
    data = detach_data(module)
    return ObjectCode(compile_module(module, target, "obj"), data, uses_openmp(module))


def link_shared(compiled: ObjectCode, manifest: Manifest, target: Target) -> bytes:
    """The library's contents. What the module only declares is left for the loader to find."""
    show_stage("linking")
    command = [*find_linker(target), "-shared", "-shared-libgcc", "-Wl,-z,noexecstack", "-o", "library.so"]
    command += ["code.o", "data.s", "-lm", "-pthread"]
    if compiled.uses_openmp:
        command.append("-lgomp")
    try:
        with TemporaryDirectory(prefix="pyopt-") as name:
            folder = Path(name)
            (folder / "code.o").write_bytes(compiled.code)
            (folder / "manifest").write_bytes(manifest._replace(uses_openmp=compiled.uses_openmp).to_json())
            with open(folder / "data", "wb") as data:
                (folder / "data.s").write_text("\n".join([*_assembly(compiled, manifest, data), ""]), encoding="utf-8")
            linked = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
            if linked.returncode:
                raise Error(f"{command[0]} cannot link the library").with_note(os.fsdecode(linked.stderr).strip())
            return (folder / "library.so").read_bytes()
    except OSError as failure:
        raise Error(f"cannot link the library in the temporary folder: {failure.strerror}") from None


def find_linker(target: Target) -> list[str]:
    """The words of the C compiler's command."""
    if "linux" not in target.triple:
        raise Error(f"shared libraries can be made only for Linux, not for {target.triple}; use -emit=obj")
    usual = "cc" if target.runs_here else f"{target.architecture}-linux-gnu-gcc"
    try:
        program, *options = shlex.split(os.environ.get("CC", "")) or [usual]
    except ValueError as error:
        raise Error(f"cannot split the variable CC into words: {error}") from None
    if not (path := shutil.which(program)):
        raise Error(f"linking a shared library needs a C compiler, and there is no '{program}'; install it or set CC")
    return [os.path.abspath(path), *options]


def _assembly(compiled: ObjectCode, manifest: Manifest, data: BinaryIO) -> Iterator[str]:
    """Defines the large globals and the manifest. Their bytes go to files, which the assembler only copies."""
    yield f'.section {MANIFEST}, "", %progbits\n.incbin "manifest"'
    yield f'.section {WEIGHTS}, "a", %progbits\n.globl {WEIGHTS_START}\n{WEIGHTS_START}:'
    for name, detached in compiled.data.items():
        if detached.is_zero:
            yield ".bss"
        else:
            yield f".section {WEIGHTS}" if detached.is_constant else ".data"
        yield f".globl {name}\n.hidden {name}\n.balign {detached.alignment}\n{name}:"
        if detached.is_zero:
            yield f".zero {len(detached.memory)}"
        else:
            yield f'.incbin "data", {data.tell()}, {len(detached.memory)}'
            data.write(detached.as_compiled().data)
    if manifest.keeps_spares:  # for a caller in C that closes the library
        yield f'.section .fini_array, "aw"\n.balign 8\n.quad {FREE_SPARES}'
