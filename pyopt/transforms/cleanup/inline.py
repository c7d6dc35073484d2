"""Replacing calls by copies of the functions that they call."""

from __future__ import annotations

from collections import Counter
from typing import Annotated

from pyopt.analysis.calls import referenced
from pyopt.dialects import func, memref, scf
from pyopt.dialects.affine.roles import Mapped, Roles
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, Operation, Symbols, Value, types_of
from pyopt.ir.interned import MAX_NESTING
from pyopt.transforms.cleanup.canonicalize import IGNORED, canonicalize
from pyopt.transforms.cleanup.symbol_dce import dead_symbols, is_private

MAX_COPIED = 500  # ops in a function that is copied rather than moved; copies of copies grow exponentially
SPARE_NESTING = 64  # levels left for the loops that other passes add


def inline(
    module: Module,
    *,
    default_pipeline: Annotated[str, "Make it empty to skip -canonicalize."] = "canonicalize",
    max_iterations: Annotated[int, IGNORED] = 4,
) -> None:
    """Replace calls by the bodies of their functions, erase the private symbols left unused, and canonicalize.

    Calls stay if they are recursive or marked no_inline, or if their function has over 500 ops and other users.
    --remarks says which.
    """
    for op in dead_symbols(module, _Inliner(module).expand):
        if not isinstance(op, func.Func) or not op.is_declaration:
            op.erase()
    if default_pipeline:
        canonicalize(module)
    if default_pipeline not in ("", "canonicalize"):
        module.warn(f"was canonicalized after inlining; give the passes of '{default_pipeline}' after -inline instead")


class _Inliner:
    def __init__(self, module: Module) -> None:
        self.symbols = Symbols()
        self.uses = Counter(target for op in module.walk() for target in referenced(op, self.symbols))
        self.refusals: dict[func.Func, str] = {}
        self.sizes: dict[func.Func, int] = {}  # in ops, once its own calls are inlined
        for function in module.walk(func.Func):
            self.decide_from(function)

    def callee(self, call: func.Call) -> func.Func:
        function = self.symbols.lookup(call, call.callee)
        assert isinstance(function, func.Func)
        return function

    def callees(self, function: func.Func) -> list[func.Func]:
        return [self.callee(call) for call in function.walk(func.Call) if not call.no_inline]

    def decide_from(self, root: func.Func) -> None:
        """Walk the call graph depth first. Refusing each function that the path comes back to breaks every cycle."""
        path = {} if root in self.sizes else {root: self.callees(root)}
        while path:
            function, rest = path.popitem()
            if not rest:
                self.decide(function)
                continue
            path[function] = rest
            if (callee := rest.pop()) in path:
                self.refusals[callee] = "is recursive"
            elif callee not in self.sizes:
                path[callee] = self.callees(callee)

    def decide(self, function: func.Func) -> None:
        """Note the function's size, and the reason if it must not be inlined. Its callees are decided already."""
        inlined = [callee for callee in self.callees(function) if callee not in self.refusals]
        self.sizes[function] = len(function.walk()) + sum(self.sizes[callee] for callee in inlined)
        if function.is_declaration:
            self.refusals[function] = "has no body"
        elif function.no_inline:
            self.refusals[function] = "is marked no_inline"
        elif len(function.region.blocks) == 1 and not isinstance(function.body.last, func.Return):
            self.refusals[function] = "does not end in a return"
        elif self.sizes[function] > MAX_COPIED and not (is_private(function) and self.uses[function] == 1):
            self.refusals[function] = f"has over {MAX_COPIED} ops, and other users"

    def expand(self, caller: Operation) -> None:
        """Inline the calls in a function, and those that this brings in."""
        calls = caller.walk(func.Call) if isinstance(caller, func.Func) else []
        while calls:
            call = calls.pop()
            callee = self.callee(call)
            if call.no_inline:
                call.remark("is not inlined, because it is marked no_inline")
            elif callee in self.refusals:
                call.remark(f"is not inlined, because @{callee.sym_name} {self.refusals[callee]}")
            else:
                calls += [op for op in _inline_call(call, callee) if isinstance(op, func.Call)]


def _inline_call(call: func.Call, callee: func.Func) -> list[Operation]:
    """Replace one call by a copy of its callee, and give all the new ops."""
    if sum(1 for _ in call.ancestors()) + _height(callee) > MAX_NESTING - SPARE_NESTING:
        call.remark("is not inlined, because regions would nest too deeply")
        return []
    b = Builder(call)
    if callee.walk(memref.Alloca) and not _runs_once(call):
        scope = b.insert(memref.AllocaScope(outputs=types_of(call.outputs), body=Block()))
        inside = b.at(scope.body)
        inside.insert(memref.AllocaScopeReturn(_copy_function(inside, callee, call.arguments)))
        results = scope.results
    else:
        results = _copy_function(b, callee, call.arguments)
    copies = [op for op in b.created if op.parent is call.parent]
    new_ops, roles = [op for copy in copies for op in copy.walk()], Roles()
    if any(isinstance(op, Mapped) and op.misuse(roles) for op in new_ops):
        for copy in copies:
            copy.erase()
        call.remark("is not inlined, because its affine ops would lose their dimensions and symbols here")
        return []
    call.replace_with(results)
    return new_ops


def _copy_function(b: Builder, function: func.Func, arguments: list[Value]) -> list[Value]:
    """Copy the body and give its results. One of several blocks is wrapped in an scf.execute_region."""
    if len(function.region.blocks) == 1:
        return b.copy_body(function.body, arguments)
    region = function.region.clone()
    for parameter, argument in zip(region.entry.arguments, arguments, strict=True):
        parameter.replace_uses(argument)
    region.entry.arguments = []
    for block in region.blocks:
        if isinstance(last := block.last, func.Return):
            Builder(last).insert(scf.Yield(last.values))
            last.erase()
    return b.insert(scf.ExecuteRegion(outputs=function.signature.results, region=region)).results


def _runs_once(op: Operation) -> bool:
    parent = op.parent_op
    return isinstance(parent, func.Function) and op.parent is parent.body


def _height(op: Operation) -> int:
    """How deeply its regions nest."""
    inner = [inner for region in op.regions for block in region.blocks for inner in block if inner.regions]
    return 1 + max(map(_height, inner), default=0)
