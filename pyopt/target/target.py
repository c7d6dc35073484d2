"""The machine that code is for, as llc's -mtriple, -mcpu and -mattr describe it."""

from __future__ import annotations

from functools import cache, cached_property

from pyopt.target.cpus import BASELINES, CPU_FEATURES, with_implied

ARCHITECTURE_ALIASES = {"arm64": "aarch64", "amd64": "x86_64"}


@cache
def _host() -> tuple[str, str, list[str]]:
    import llvmlite.binding as llvm

    features = [f"{'+' if present else '-'}{name}" for name, present in sorted(llvm.get_host_cpu_features().items())]
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _architecture(triple: str) -> str:
    name = triple.partition("-")[0]
    return ARCHITECTURE_ALIASES.get(name, name)


class Target:
    """What is not given is this machine's, which LLVM is asked about only when somebody needs to know."""

    def __init__(self, triple: str | None = None, cpu: str | None = None, attributes: str | None = None) -> None:
        self.given_triple, self.given_cpu, self.given_attributes = triple, cpu, attributes

    @property
    def triple(self) -> str:
        return self.given_triple or _host()[0]

    @property
    def architecture(self) -> str:
        return _architecture(self.triple)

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
        given = filter(None, map(str.strip, (self.given_attributes or "").split(",")))
        return (_host()[2] if self.is_this_cpu else []) + [a if a[0] in "+-" else f"+{a}" for a in given]

    @cached_property
    def features(self) -> frozenset[str]:
        """All that it has: by its architecture, its CPU and its attributes."""
        known = BASELINES.get(self.architecture, []) + CPU_FEATURES.get(self.cpu, [])
        features = set[str]().union(*map(with_implied, known))
        for attribute in self.attributes:
            if attribute[0] == "+":
                features |= with_implied(attribute[1:])
            else:
                features = {feature for feature in features if attribute[1:] not in with_implied(feature)}
        return frozenset(features)
