"""The machine that code is for, as llc's -mtriple, -mcpu and -mattr describe it."""

from __future__ import annotations

import re
from functools import cache, cached_property

from pyopt.ir import Error
from pyopt.target.features import FEATURES, present, present_in_subprocess

ARCHITECTURE_ALIASES = {"arm64": "aarch64", "amd64": "x86_64"}


@cache
def _host() -> tuple[str, str, list[str]]:
    import llvmlite.binding as llvm

    features = [f"{'+' if present else '-'}{name}" for name, present in sorted(llvm.get_host_cpu_features().items())]
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _architecture(triple: str) -> str:
    name = triple.partition("-")[0]
    return ARCHITECTURE_ALIASES.get(name, name)


def check_spelling(*names: str) -> None:
    """Refuse odd characters, since these names go into LLVM IR and onto command lines unquoted."""
    if not re.fullmatch(r"[\w.+,-]*", "".join(names), re.ASCII):
        raise Error("-mtriple, -mcpu and -mattr take only letters, digits and the characters _.+,-")


class Target:
    """A triple, a CPU and attributes. What is not given is this machine's, which LLVM is asked for only when needed."""

    def __init__(self, triple: str | None = None, cpu: str | None = None, attributes: str | None = None) -> None:
        self.given_triple, self.given_cpu, self.given_attributes = triple, cpu, attributes

    @property
    def triple(self) -> str:
        return self.given_triple or _host()[0]

    @property
    def architecture(self) -> str:
        return _architecture(self.triple)

    @property
    def has_64_bit_pointers(self) -> bool:
        is_narrowed = self.triple.endswith(("x32", "ilp32")) or self.architecture.endswith("_32")
        return not is_narrowed and ("64" in self.architecture or self.architecture in ("s390x", "sparcv9"))

    @property
    def runs_here(self) -> bool:
        """Whether it has this machine's architecture, though perhaps not its features."""
        return self.architecture == _architecture(_host()[0])

    @property
    def is_this_cpu(self) -> bool:
        return self.given_cpu == "native" or not (self.given_cpu or self.given_triple)

    @property
    def cpu(self) -> str:
        return _host()[1] if self.is_this_cpu else self.given_cpu or "generic"

    @cached_property
    def attributes(self) -> list[str]:
        """The features to tell LLVM about. Each has its sign, without which LLVM aborts."""
        return (_host()[2] if self.is_this_cpu else []) + self.named_attributes

    @property
    def named_attributes(self) -> list[str]:
        given = filter(None, map(str.strip, (self.given_attributes or "").split(",")))
        return [attribute if attribute[0] in "+-" else f"+{attribute}" for attribute in given]

    @cached_property
    def features(self) -> frozenset[str]:
        """What it has of the FEATURES, and of those that -mattr names: by its architecture, CPU and attributes."""
        known = FEATURES.get(self.architecture, ())
        is_host = self.is_this_cpu and not self.given_attributes and self.triple == _host()[0]
        if is_host and self.architecture == "x86_64":  # which reports every feature, as an Arm host does not
            return frozenset(attribute[1:] for attribute in self.attributes if attribute[0] == "+")
        named = [attribute[1:] for attribute in self.named_attributes if attribute[0] == "+"]
        # Without 64bit, LLVM would abort on an x86 CPU that it does not know, rather than assume the least one.
        attributes = ",".join(["+64bit", *self.attributes] if self.architecture == "x86_64" else self.attributes)
        return _ask(is_host, self.triple, self.cpu, attributes, *known, *named) if known else frozenset(named)


@cache
def _ask(is_host: bool, *question: str) -> frozenset[str]:
    check_spelling(*question)
    return frozenset((present if is_host else present_in_subprocess)(*question))
