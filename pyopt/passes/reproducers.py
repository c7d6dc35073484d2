"""Files that hold both some IR and the pipeline that fails on it, in mlir-opt's form."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyopt.dialects.builtin import Module
from pyopt.files import as_bytes, write_file
from pyopt.ir import Error, Source
from pyopt.ir.attributes import quote
from pyopt.passes.nested import parse_pipeline, spell_pipeline
from pyopt.passes.runner import Step
from pyopt.syntax import PrintOptions, print_ir
from pyopt.syntax.attributes import STRING, unquote
from pyopt.target import Target

# The target has a group of its own: mlir-opt skips an unknown group, but refuses an unknown key in its own.
TEMPLATE = """
{{-#
  external_resources: {{
    mlir_reproducer: {{
      pipeline: {pipeline},
      disable_threading: true,
      verify_each: true
    }}{target}
  }}
#-}}
"""
TARGET_GROUP = "pyopt_target_v1"


@contextmanager
def reproducing(path: str, module: Module, steps: Sequence[Step], target: Target) -> Iterator[None]:
    """If what runs within fails, write the module as it is now, with these steps."""
    before = module.clone()
    try:
        yield
    except Error as error:
        resources = _resources(spell_pipeline(steps), _target_flags(target))
        text = print_ir(before, PrintOptions(debug_info=True)) + resources
        try:
            write_file("/dev/stdout" if path == "-" else path, as_bytes(text))
            note = f"wrote a reproducer to {path}; -run-reproducer runs it"
        except Error as failure:
            note = f"there is no reproducer: {failure.diagnostic.message}"
        raise error.with_note(note) from error.__cause__


def _resources(pipeline: str, target_flags: dict[str, str]) -> str:
    entries = ",\n".join(f"      {key}: {quote(value)}" for key, value in target_flags.items())
    group = f",\n    {TARGET_GROUP}: {{\n{entries}\n    }}" if entries else ""
    return TEMPLATE.format(pipeline=quote(pipeline), target=group)


def reproducer_resources(source: Source) -> str:
    """What must follow another module for that to be a reproducer like this one. It is empty if this is none."""
    pipeline = _entries(source, "mlir_reproducer").get("pipeline")
    return "" if pipeline is None else _resources(pipeline, _entries(source, TARGET_GROUP))


def read_reproducer(source: Source, target: Target) -> tuple[list[Step], Target]:
    """The steps and the target that the file holds. What is given in `target` wins over the file's."""
    pipeline = _entries(source, "mlir_reproducer").get("pipeline")
    if pipeline is None:
        raise Error(f"'{source.name}' is no reproducer: it has no mlir_reproducer resource with a pipeline")
    flags = _entries(source, TARGET_GROUP) | _target_flags(target)
    return parse_pipeline(pipeline), Target(flags.get("triple"), flags.get("cpu"), flags.get("attributes"))


def _target_flags(target: Target) -> dict[str, str]:
    """Those that the user gave."""
    flags = {"triple": target.given_triple, "cpu": target.given_cpu, "attributes": target.given_attributes}
    return {key: value for key, value in flags.items() if value}


def _entries(source: Source, group: str) -> dict[str, str]:
    """The strings in a group of external resources."""
    start = max(source.text.find("{-#"), 0)
    found = re.compile(rf'\b{group}\s*:\s*\{{((?:{STRING}|[^"}}])*+)').search(source.text, start)
    return {key: unquote(text) for key, text in re.findall(rf"(\w+)\s*:\s*({STRING})", found[1] if found else "")}
