"""What pyopt says about itself: its dialects, its ops, its passes and their options."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

import click

from pyopt.ir import OPS, Dialect, Error
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.documentation import describe_field, description, example, summary
from pyopt.passes import PASSES, Option, find_pass


def list_dialects() -> str:
    return f"Available Dialects: {','.join(sorted({name.partition('.')[0] for name in OPS}))}"


def describe_op(name: str) -> str:
    """The help of an op, or for the name of a dialect the list of its ops."""
    page = click.HelpFormatter(width=120)
    if "." not in name and (dialect := Dialect.of(name)) and dialect.ops:
        with page.section(f"The ops of {name}"):
            page.write_dl([(kind.name, summary(kind)) for kind in sorted(dialect.ops, key=lambda kind: kind.name)])
        return page.getvalue().strip("\n")
    if name not in OPS:
        raise Error(f"unknown operation '{name}'{did_you_mean(name, OPS)}")
    kind = OPS[name]
    page.write_text("\n\n".join([f"{name}: {summary(kind)}", *description(kind)[1:]]))
    for heading, text in ("Example", example(kind)), ("Format", " ".join((kind.format or "").split())):
        if text:
            page.write(f"\n{heading}:\n{textwrap.indent(text, '  ')}\n")
    if kind.fields:
        with page.section("Fields"):
            page.write_dl([(field.name, describe_field(field)) for field in kind.fields.values()])
    return page.getvalue().rstrip()


def list_passes() -> str:
    page = click.HelpFormatter(max_width=120)
    for heading, is_pipeline in (("Passes", False), ("Pipelines", True)):
        if rows := [(f"-{name}", row.summary) for name, row in PASSES.items() if row.is_pipeline == is_pipeline]:
            with page.section(heading):
                page.write_dl(rows, col_max=36)
    return f"{page.getvalue()}\n--help-pass=NAME tells more about one, with its options."


def describe_pass(name: str) -> str:
    row = find_pass(name.lstrip("-"))
    page = click.HelpFormatter(max_width=120)
    page.write(f"-{row.name}: {row.description}\n")
    if row.options:
        with page.section(f'Options, given as -{row.name}="a=1 b=2,3"'):
            page.write_dl([describe_option(option) for option in row.options.values()], col_max=36)
    return page.getvalue().rstrip()


def describe_option(option: Option) -> tuple[str, str]:
    default = ",".join(map(str, option.default)) if isinstance(option.default, tuple) else option.default
    mention = "" if default is None or default is False or default == "" else f"  [default: {str(default).lower()}]"
    return f"{option.name}={_placeholder(option.type)}", option.help + mention


def _placeholder(type: Any) -> str:
    if get_origin(type) is Sequence:
        return f"{_placeholder(get_args(type)[0])},..."
    if get_origin(type) is Literal:
        return "|".join(get_args(type))
    return {bool: "true|false", int: "N", float: "X"}.get(type, "NAME")
