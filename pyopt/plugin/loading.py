"""Finds plugins and imports them. A plugin registers what it has as it is imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from pyopt.files import PLUGIN_GROUP, has_installed_plugins
from pyopt.ir import Dialect, Error
from pyopt.ir.dialect import is_built_in
from pyopt.plugin.blame import PLUGIN_PATHS, as_plugin_error, location_of, suspect, watched
from pyopt.syntax.forms import PRINTERS, READERS
from pyopt.syntax.tables import forms_in, whole_grammar


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file as a plugin, unless it is loaded already."""
    name, real = os.fspath(path), os.path.realpath(path)
    if real in PLUGIN_PATHS:
        return
    try:
        with open(name, "rb") as file:
            code = file.read()
    except OSError as error:
        raise Error(f"cannot read the plugin '{name}': {error.strerror}") from None
    PLUGIN_PATHS.add(real)
    module = ModuleType(f"pyopt_plugin_{len(PLUGIN_PATHS)}")
    module.__file__, sys.modules[module.__name__] = name, module
    with _importing_plugin():
        exec(compile(code, name, "exec", dont_inherit=True), vars(module))


def load_installed_plugins() -> None:
    """Import each module that a package names in its `pyopt.plugins` entry points."""
    if not has_installed_plugins():
        return
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    for entry in sorted(entry_points(group=PLUGIN_GROUP), key=lambda entry: entry.name):
        try:
            with _importing_plugin():
                if spec := find_spec(entry.module.partition(".")[0]):
                    PLUGIN_PATHS.update(map(os.path.realpath, spec.submodule_search_locations or [str(spec.origin)]))
                entry.load()
        except Error as error:
            raise error.with_note(f"the plugin '{entry.name}' is installed; PYOPT_NO_PLUGINS=1 leaves it out") from None


@contextmanager
def _importing_plugin() -> Iterator[None]:
    """Wraps the import of a plugin: reports its exceptions, and then checks what it has defined."""
    try:
        yield
        _check_forms()
        _check_formats()
    except (Exception, SystemExit) as error:
        raise as_plugin_error(error) from None
    _watch_code_for_built_in_ops()


def _watch_code_for_built_in_ops() -> None:
    """Such code may run though the input has none of the plugin's ops."""
    for dialect in Dialect.loaded():
        dialect.patterns = [(kind, watched(rule)) for kind, rule in dialect.patterns]
    for kind, function in [*PRINTERS.items(), *((kind, spelling.read) for kind, spelling in READERS.items())]:
        if is_built_in(kind) and not is_built_in(function):
            suspect(function)


def _check_forms() -> None:
    forms = forms_in(whole_grammar())
    for spelling in READERS.values():
        if spelling.rule not in forms:
            message = f"the grammar has no form '{spelling.rule}'; add_grammar takes rules whose names end in _form"
            raise Error(message, location_of(spelling.read))


def _check_formats() -> None:
    """Now, and not when a text first uses one, so that the message can point at the class."""
    if dialects := [dialect for dialect in Dialect.loaded() if not all(map(is_built_in, dialect.members.values()))]:
        from pyopt.syntax.formats.grammar import FormatError, add_missing_rules

        try:
            add_missing_rules(dialects)
        except FormatError as error:
            raise error.at(location_of(error.kind)) from None
