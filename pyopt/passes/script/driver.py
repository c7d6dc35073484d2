"""The passes that run scripts, and load libraries for them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from weakref import WeakKeyDictionary

from pyopt.dialects.builtin import Module
from pyopt.dialects.transform.handles import AnyValue, OpHandle, Parameter
from pyopt.dialects.transform.sequences import NamedSequence, Steps
from pyopt.ir import Error, Operation, StringAttr, Type, i64, scalar
from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes.script import loops, navigation, rule_sets, sequences, structured  # noqa: F401 (they register)
from pyopt.passes.script.interpreter import Script, inner_first
from pyopt.passes.script.tracking import Payload
from pyopt.rewrite import listening
from pyopt.syntax import parse
from pyopt.syntax.decoding import decode
from pyopt.target import Target
from pyopt.transforms.utils.tidy import tidying

TAG = "transform.target_tag"
RootTag = Annotated[str, "run the script on the op whose transform.target_tag is this, and not on the module"]
# The sequences that were loaded for a module. They are no part of it, and are not printed.
LIBRARIES: WeakKeyDictionary[Operation, dict[str, NamedSequence]] = WeakKeyDictionary()


def run_script(
    module: Module,
    *,
    entry_point: Annotated[str, "the named sequence to start at"] = "__transform_main",
    debug_payload_root_tag: RootTag = "",
    debug_bind_trailing_args: Annotated[
        Sequence[str], "for each further argument: an op's name, ^name for those ops' results, or #1;2 for integers"
    ] = (),
    disable_expensive_checks: Annotated[bool, "accepted as in mlir-opt; handles are always checked"] = False,
    target: Target,
) -> None:
    """Run a script of the transform dialect, which is in the module or in a library.

    The script stays in the module. Whatever lowers or runs the module drops it.
    """
    library = _library_of(module)
    root = _payload_root(module, debug_payload_root_tag)
    script = Script(root, target, library)
    entry = script.definition(_entry_point(module, entry_point, library))
    types = entry.signature.inputs
    entry.require(types and isinstance(types[0], OpHandle), "must take a handle to the payload as its first argument")
    if len(types) - 1 != len(debug_bind_trailing_args):
        raise entry.error(f"expects {len(types) - 1} extra bindings, but is given {len(debug_bind_trailing_args)}")
    extras = [_binding(entry, root, *pair) for pair in zip(debug_bind_trailing_args, types[1:], strict=True)]
    with tidying(module), listening(script.handles):
        script.run_block(entry.body, [[root], *extras])


def run_sequences(
    module: Module,
    *,
    debug_payload_root_tag: RootTag = "",
    target: Target,
) -> None:
    """Run each transform.sequence that stands directly in a module, as an older MLIR's flag did.

    Where there is none, this is -transform-interpreter.
    """
    outermost = [step for step in module.walk(Steps) if isinstance(step.parent_op, Module)]
    if not outermost:
        run_script(module, debug_payload_root_tag=debug_payload_root_tag, target=target)
    root = _payload_root(module, debug_payload_root_tag)
    for sequence in outermost:
        sequence.require(len(sequence.body.arguments) == 1, "must take just a handle to the payload")
        script = Script(root, target, {})
        with tidying(module), listening(script.handles):
            script.run_block(sequence.body, [[root]], suppress=sequence.failure_propagation_mode == "suppress")


def _entry_point(module: Module, name: str, library: dict[str, NamedSequence]) -> NamedSequence:
    known = [*module.walk(NamedSequence), *library.values()]
    if entry := next((sequence for sequence in known if sequence.sym_name == name), None):
        return entry
    hint = did_you_mean(name, (sequence.sym_name for sequence in known))
    raise Error(f"could not find a nested named sequence with name: {name}{hint}", module.location)


def _library_of(module: Module) -> dict[str, NamedSequence]:
    outermost = [module, *module.ancestors()][-1]
    return LIBRARIES.setdefault(outermost, {})


def _payload_root(module: Module, tag: str) -> Operation:
    if not tag:
        return module
    match [op for op in module.walk() if op.attributes.get(TAG) is StringAttr(tag)]:
        case [root]:
            return root
        case [first, second, *_]:
            raise second.error(f"repeats the target tag '{tag}'").with_note("first seen here", first.location)
    raise Error(f'could not find the operation with {TAG}="{tag}" attribute', module.location)


def _binding(entry: Operation, root: Operation, text: str, type: Type) -> Payload:
    if not isinstance(type, {"#": Parameter, "^": AnyValue}.get(text[0], OpHandle)):
        raise entry.error(f"cannot bind '{text}' to an argument of type '{type}'")
    if text[0] == "#":
        entry.require(re.fullmatch(r"#-?\d{1,18}(;-?\d{1,18})*", text), f"expected integers, found '{text}'")
        return [scalar(int(number), i64) for number in text[1:].split(";")]
    ops = [op for op in inner_first(root) if op.name == text.removeprefix("^")]
    return [result for op in ops for result in op.results] if text[0] == "^" else ops


def preload_library(
    module: Module,
    *,
    transform_library_paths: Annotated[Sequence[str], "files, or folders of .mlir files"] = (),
) -> None:
    """Load named sequences for -transform-interpreter, which may start at one or declare and use them."""
    library = _library_of(module)
    for path in map(Path, transform_library_paths):
        for file in sorted(path.glob("*.mlir")) if path.is_dir() else [path]:
            for sequence in _read_library(file).walk(NamedSequence):
                _enter(sequence, library)


def _read_library(file: Path) -> Module:
    try:
        return parse(decode(file.read_bytes(), str(file)))
    except OSError as failure:
        raise Error(f"cannot read the transform library '{file}': {failure.strerror}") from None


def _enter(sequence: NamedSequence, library: dict[str, NamedSequence]) -> None:
    """Private sequences of two files may have one name. Each file finds its own, and others find the first."""
    known = library.get(sequence.sym_name)
    if sequence.is_declaration or (known and not sequence.is_public):
        return
    if known and known.is_public:
        error = sequence.error(f"is a doubly defined symbol @{sequence.sym_name}")
        raise error.with_note("previously defined here", known.location)
    library[sequence.sym_name] = sequence
