"""The plugins and the passes on a command line. A line with neither does not import this, nor all that it needs."""

from __future__ import annotations

from collections.abc import Collection

from pyopt.ir import Error
from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes import PASSES, Step, parse_pipeline, parse_step
from pyopt.passes.lacking import explain_lack
from pyopt.plugin import load_installed_plugins, load_plugin


def load_plugins(paths: list[str], flags: Collection[str]) -> None:
    load_installed_plugins()
    for path in paths:
        load_plugin(path)
    if hidden := next((name for name in flags if name in PASSES), None):
        raise Error(f"a plugin's pass -{hidden} has the name of a flag")


def steps_for(word: str, flags: Collection[str], takes_passes: bool) -> list[Step]:
    """The steps for a word that is none of the flags."""
    name, _, value = word.lstrip("-").partition("=")
    passes = [*PASSES, "pass-pipeline"] if takes_passes else []
    if name not in passes:
        if takes_passes and (lack := explain_lack(name)):
            raise Error(lack)
        hint = did_you_mean(f"-{name}", (f"-{other}" for other in [*flags, *passes])) or "; see --help"
        raise Error(f"unknown {'pass or flag' if takes_passes else 'flag'} '-{name}'{hint}")
    return parse_pipeline(value) if name == "pass-pipeline" else [parse_step(word)]
