"""What `compile`, `interpret` and `load` give: a program, and its functions."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from pyopt.files import write_file
from pyopt.ir.diagnostics import Error, did_you_mean

if TYPE_CHECKING:
    from pyopt.calling.signature import Signature

Implementation = Callable[[Sequence[Any]], list[Any]]  # from checked arguments to results


class Function:
    """A function of a module. It returns None, its one result, or a tuple of several."""

    def __init__(self, signature: Signature, implementation: Implementation) -> None:
        self._signature = signature
        self._implementation = implementation.__call__  # type: ignore[operator]  # a bound method is quicker to call
        self.__name__ = signature.name

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        results = self._implementation(self._signature.check(arguments, named))
        return results[0] if len(results) == 1 else (tuple(results) or None)

    def __repr__(self) -> str:
        return f"<pyopt function @{self._signature.name} : {self._signature.type}>"


class UnknownFunction(Error, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


class Program:
    """Its attributes are the module's public functions. `program["name"]` reaches any name."""

    def __init__(
        self,
        signatures: Iterable[Signature],
        implementations: Iterable[Implementation],
        refusals: Mapping[str, str],
        as_library: Callable[[], bytes] | None = None,
    ) -> None:
        pairs = zip(signatures, implementations, strict=True)
        self.__functions = {signature.name: Function(signature, code) for signature, code in pairs}
        self.__refusals, self.__as_library = refusals, as_library
        # These are found far more quickly than by __getattr__, and before a method of the same name.
        vars(self).update({name: f for name, f in self.__functions.items() if not name.startswith("_")})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a shared library, for `pyopt.load` and for C.

        If the module has a function @save, call this as `pyopt.Program.save(program, path)`.
        """
        if not isinstance(path, str | os.PathLike):
            raise Error(f"expected the path to save to, not {type(path).__name__}")
        if self.__as_library is None:
            raise Error("an interpreted program has no machine code to save; use pyopt.compile")
        write_file(os.fspath(path), self.__as_library())

    def __getitem__(self, name: str) -> Function:
        if name in self.__functions:
            return self.__functions[name]
        if name in self.__refusals:
            raise UnknownFunction(f"@{name} cannot be called from Python: {self.__refusals[name]}")
        raise UnknownFunction(f"the module has no function @{name}{did_you_mean(name, self.__functions)}")

    __getattr__ = __getitem__

    def __iter__(self) -> Iterator[str]:
        return iter(self.__functions)

    def __reduce__(self) -> NoReturn:
        raise Error("a program cannot be copied or pickled; save it, and load that")

    def __dir__(self) -> Iterable[str]:
        return self.__functions

    def __repr__(self) -> str:
        return f"<pyopt program of {', '.join(f'@{name}' for name in self.__functions) or 'no functions'}>"
