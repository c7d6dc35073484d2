"""Compiles a module so that its public functions can be called from Python and from C."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from pyopt.analysis.arguments import DISTINCT_ARGUMENTS, extent_rules, freed_arguments, written_arguments
from pyopt.backend.compiler import lower
from pyopt.backend.failures import recover_from_failures
from pyopt.backend.header import PREFIX, has_c_interface, suits_c
from pyopt.backend.jit import JitLibrary
from pyopt.backend.objects import compile_object, find_linker, link_shared
from pyopt.backend.runtime import link_helpers, undefined_symbols
from pyopt.backend.sealing import seal, sealed_name
from pyopt.backend.spares import keep_spares
from pyopt.backend.wrappers import add_address_lister, add_c_wrapper, add_wrapper
from pyopt.calling.manifest import Manifest
from pyopt.calling.names import FREE_SPARES, KEEP_SPARE, LIST_GLOBALS, entry_name
from pyopt.calling.native import NativeFunction, native_functions
from pyopt.calling.program import Program
from pyopt.calling.signature import Signature
from pyopt.dialects import func, llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, FunctionType, MemRefType, Symbols
from pyopt.ir.symbols import symbol_name
from pyopt.target import Target
from pyopt.target.host import needed_features
from pyopt.transforms.bufferize.functions import LAYOUT, WRITABLE, forget_buffer_attributes

CFunctions = Mapping[str, tuple[str, FunctionType]]  # by its name in C: a function, and its type before lowering


def signature_of(function: func.Function) -> Signature:
    """Raises an Error if Python cannot call it."""
    signature = Signature(
        function.sym_name,
        function.data_signature,
        [argument.hint or f"arg{at}" for at, argument in enumerate(function.body.arguments)],
        sorted(written_arguments(function)),
        extent_rules(function),
        DISTINCT_ARGUMENTS in function.attributes,
    )
    if any(key in (WRITABLE, LAYOUT) for attributes in function.arg_attrs or () for key, _ in attributes.entries):
        raise Error(f"it has an argument with {WRITABLE} or {LAYOUT}")
    if freed := list(freed_arguments(function)):
        raise Error(f"it frees {signature.label(freed[0])}, whose memory belongs to NumPy")
    return signature


class Interface:
    """The functions that Python can call, and why it cannot call each of the others. Make it before any pass runs."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._signatures: list[Signature] = []
        self.refusals: dict[str, str] = {}
        for op in _definitions(module):
            try:
                if not op.is_public:
                    raise Error("it is private")
                forget_buffer_attributes(op)  # a caller's array is never written, and comes in row-major order
                self._signatures.append(signature_of(op))
            except Error as refusal:
                self.refusals[op.sym_name] = refusal.diagnostic.message

    def signatures(self) -> list[Signature]:
        """As they stand after the passes, which may have reordered loops on the assumption of distinct buffers."""
        reordered = {symbol_name(op) for op in self.module.body if DISTINCT_ARGUMENTS in op.attributes}
        for signature in self._signatures:
            signature.needs_distinct |= signature.name in reordered
        return self._signatures

    def compile(self, target: Target, shared_libs: Sequence[str]) -> Program:
        library, manifest = _load(self.module, self.signatures(), target, shared_libs)
        manifest = manifest._replace(refusals=list(self.refusals.items()), libraries=shared_libs)
        as_library = partial(link_shared, library.compiled, manifest, target)
        return Program(manifest.signatures, native_functions(library, manifest), self.refusals, as_library)

    def as_library(self, target: Target) -> bytes:
        """As saving the compiled program does, but for any target, and with the functions that only C can call."""
        find_linker(target)  # before any time is spent
        module, refusals = self.module, dict(self.refusals)
        unlowered = {op.sym_name: op for op in _definitions(module) if isinstance(op, func.Func)}
        for signature in self._signatures:
            if (changed := unlowered.get(signature.name)) and _arity(changed.signature) != _arity(signature.type):
                refusals[signature.name] = "the passes changed its arguments or results"
        signatures = [signature for signature in self.signatures() if signature.name not in refusals]
        for_c = {}
        for op in _definitions(module):
            if isinstance(op, llvm.Func) and op.sym_name.startswith(PREFIX):
                for_c[op.sym_name] = op.sym_name, op.signature
            elif isinstance(op, func.Func) and (op.is_public or has_c_interface(op)):
                for_c[PREFIX + op.sym_name] = op.sym_name, op.data_signature
        manifest, exports = _add_entries(module, signatures, for_c, target)
        link_helpers(module)
        manifest = manifest._replace(refusals=list(refusals.items()))
        return link_shared(compile_object(module, target, exports), manifest, target)


def load_functions(
    module: Module, signatures: Sequence[Signature], target: Target, shared_libs: Sequence[str]
) -> list[NativeFunction]:
    """Lower and compile the module. Gives a function for each signature, from checked arguments to results."""
    return native_functions(*_load(module, signatures, target, shared_libs))


def _load(
    module: Module, signatures: Sequence[Signature], target: Target, shared_libs: Sequence[str]
) -> tuple[JitLibrary, Manifest]:
    manifest, exports = _add_entries(module, signatures, {}, target)
    return JitLibrary(module, target, exports, shared_libs), manifest


def _add_entries(
    module: Module, signatures: Sequence[Signature], more_for_c: CFunctions, target: Target
) -> tuple[Manifest, list[str]]:
    """Lower the module, and add its entry points. Gives their manifest, and the names to export."""
    for_c = {**{PREFIX + signature.name: (signature.name, signature.type) for signature in signatures}, **more_for_c}
    for_c = {c_name: (name, type) for c_name, (name, type) in for_c.items() if suits_c(name, type)}
    seal(module, {signature.name for signature in signatures} | {name for name, _ in for_c.values()})
    lower(module, target)

    lowered = {op.sym_name: op for op in module.body if isinstance(op, llvm.Func)}
    exports = [entry_name(number) for number in range(len(signatures))]
    for signature, entry in zip(signatures, exports, strict=True):
        function = lowered.get(sealed_name(signature.name))
        slots = "".join(adapter.slots for adapter in signature.inputs + signature.results)
        if not function or add_wrapper(function, entry) != slots:
            raise Error(f"@{signature.name} cannot be called, since the passes left it without its memref descriptors")
    recover_from_failures(module, exports)
    symbols = Symbols()
    for c_name, (name, type) in for_c.items():
        if symbols.lookup(module, c_name) is None and add_c_wrapper(lowered[sealed_name(name)], type, c_name):
            exports.append(c_name)

    may_print = any(name.lower().startswith(("print", "puts", "_mlir_")) for name in undefined_symbols(module))
    keeps_spares = keep_spares(module, target)
    may_return_global = any(isinstance(t, MemRefType) for signature in signatures for t in signature.type.results)
    listed = module.walk(llvm.Global) if may_return_global else []
    add_address_lister(module, listed, LIST_GLOBALS)
    exports.append(LIST_GLOBALS)
    if keeps_spares:
        exports += [KEEP_SPARE, FREE_SPARES]
    features = needed_features(target)
    return Manifest(target.architecture, features, signatures, (), len(listed), may_print, keeps_spares), exports


def _definitions(module: Module) -> list[func.Function]:
    return [op for op in module.body if isinstance(op, func.Function) and not op.is_declaration]


def _arity(type: FunctionType) -> tuple[int, int]:
    return len(type.inputs), len(type.results)
