"""Every op has a sentence and an example, which is valid and comes back unchanged from both forms."""

import re

import pytest

from pyopt.ir import Dialect, Error
from pyopt.ir.dialect import is_built_in
from pyopt.ir.documentation import description, example
from pyopt.syntax import PrintOptions, parse, print_ir
from pyopt.syntax.reader import Reader

DIALECTS = [d for d in Dialect.all() if d.ops and is_built_in(d.ops[0])]
AT_THE_TOP = r"(module|[\w.]*(func|global|named_sequence))\b"


def in_a_function(text, monkeypatch):
    """The values that the example does not define become the function's arguments."""
    free = {}

    def note_free_values(reader, after):
        free.update({name: value.type for name, (value, _) in reader._awaited.items()})
        if free:
            raise Error("they are known now")

    end = "" if re.search(r"(?m)^ *return\b.*\Z", text) else "\nreturn"
    with monkeypatch.context() as patch, pytest.raises(Error):
        patch.setattr(Reader, "_refuse_awaited", note_free_values)
        parse(f"func.func @example() {{\n{text}{end}\n}}\nfunc.return")
    return f"func.func @example({', '.join(f'{name}: {type}' for name, type in free.items())}) {{\n{text}{end}\n}}"


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
def test_examples(dialect, monkeypatch):
    assert not [kind.name for kind in dialect.ops if not (description(kind) and example(kind))]
    for kind in dialect.ops:
        text = example(kind)
        module = parse(text if re.match(AT_THE_TOP, text) else in_a_function(text, monkeypatch))
        assert module.walk(kind), kind.name
        custom, generic = print_ir(module), print_ir(module, PrintOptions(generic=True))
        assert print_ir(parse(generic)) == custom
        assert print_ir(parse(custom), PrintOptions(generic=True)) == generic
