"""Globals, functions and their blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count

from pyopt.backend.llvm_ir.debug import LineTable
from pyopt.backend.llvm_ir.instructions import (
    Names,
    alignment,
    gep_operands,
    instruction_for,
    literal,
    parameter_attributes,
)
from pyopt.backend.llvm_ir.spelling import aggregate, bulk_data, constant, global_name, type_name, typed_bytes
from pyopt.dialects import cf, llvm
from pyopt.dialects.builtin import Module
from pyopt.dialects.llvm.attributes import TARGET_FEATURES
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Block,
    Error,
    Operation,
    StringAttr,
    Type,
    Value,
    i1,
)
from pyopt.ir.attributes import element_bytes, quote
from pyopt.ir.codecs import STRING

# By op or by dialect. The rest is lowered by -convert-to-llvm.
LOWERED_BY = {
    "builtin.unrealized_conversion_cast": "-reconcile-unrealized-casts",
    "affine": "-lower-affine",
    "scf": "-convert-scf-to-cf",
    "linalg": "-convert-linalg-to-loops",
    "tensor": "-one-shot-bufferize",
    "bufferization": "-one-shot-bufferize",
    "vector": "-convert-vector-to-llvm",
    "arm_neon": "-convert-neon-to-llvm",
    "arm_sve": "-convert-sve-to-llvm",
}
ARRAY_ALIGNMENT = 16  # what LLVM gives a large array of numbers
NOALIAS_FUNCTIONS = ("malloc", "calloc", "aligned_alloc")  # saying that their results are fresh lets LLVM vectorize
FUNCTION_FLAGS = {
    "no_inline": "noinline",
    "always_inline": "alwaysinline",
    "no_unwind": "nounwind",
    "will_return": "willreturn",
    "convergent": "convergent",
}
FUNCTION_STRINGS = ("target_cpu", "denormal_fp_math", "denormal_fp_math_f32")  # LLVM spells their names with dashes
# Properties of functions and globals that change what the code does, in ways that pyopt does not support.
REFUSED = {"comdat", "garbageCollector", "personality", "instrument_function_entry", "instrument_function_exit"}
REFUSED |= {"arm_streaming", "arm_streaming_compatible", "arm_locally_streaming", "target_specific_attrs"}
REFUSED |= {"arm_new_za", "arm_in_za", "arm_out_za", "arm_inout_za", "arm_preserves_za"}
# Attributes that LLVM spells as bare keywords. It takes any other function attribute as a string.
FUNCTION_KEYWORDS = {*FUNCTION_FLAGS.values(), "cold", "hot", "minsize", "optsize", "noreturn", "norecurse", "nofree"}
FUNCTION_KEYWORDS |= {"returns_twice", "naked", "noredzone", "strictfp"}
FEATURE = re.compile(r"[+-][\w.-]+")
ALLOCATION_KINDS = ("alloc", "realloc", "free", "uninitialized", "zeroed", "aligned")  # the bits of an allockind


def is_translatable(op: Operation) -> bool:
    return op.name.startswith("llvm.") or isinstance(op, llvm.Intrinsic)


def translate(
    module: Module, *, debug: bool = False, function_attributes: str = "", markers: Mapping[llvm.Global, bytes] = {}
) -> str:
    """With `debug`, instructions carry their source lines. Each definition gets the `function_attributes`.

    A global with one of the `markers` holds only that, and is filled in later: see backend/large_globals.py.
    """
    _refuse_other_dialects(module)
    lines = LineTable(module.location) if debug else None
    intrinsics: dict[str, str] = {}
    parts = []
    for op in module.body:
        if refused := REFUSED.intersection(op.encoded_properties()):
            raise op.error(f"has the attribute '{min(refused)}', which pyopt cannot translate to LLVM IR")
        if isinstance(op, llvm.Global):
            parts.append(_global(op, markers.get(op)))
        elif isinstance(op, llvm.Func):
            parts.append(_Function(op, intrinsics, lines).text(function_attributes))
        else:
            raise op.error("must stand in a function")
    if markers:  # LLVM neither drops nor splits a global that is listed here
        listed = ", ".join(f"ptr {global_name(op.sym_name)}" for op in markers)
        parts.append(
            f'@llvm.compiler.used = appending global [{len(markers)} x ptr] [{listed}], section "llvm.metadata"'
        )
    declared = {op.sym_name for op in module.body if isinstance(op, llvm.Func)}
    parts += [declaration for name, declaration in intrinsics.items() if name not in declared]
    return "".join(f"{part}\n\n" for part in parts) + "".join(f"{line}\n" for line in (lines.lines() if lines else ()))


def _refuse_other_dialects(module: Module) -> None:
    others = [op for op in module.body.walk() if not is_translatable(op)]
    if not others:
        return
    op = min(others, key=lambda op: op.dialect == "builtin")  # casts are only a symptom of the other ops
    if isinstance(op, Module) or not op.fields:
        raise op.error("cannot be translated to LLVM IR")
    flag = LOWERED_BY.get(op.name) or LOWERED_BY.get(op.dialect, "-convert-to-llvm")
    raise op.error(f"is not lowered to the llvm dialect yet; run {flag}, or -lower-to-llvm to lower everything")


def _words(*words: str | bool) -> str:
    """Leaves out False and "", so that `condition and "word"` is an optional word."""
    return " ".join(word for word in words if isinstance(word, str) and word)


def _linkage(op: llvm.Linked) -> str:
    is_local = op.linkage in ("private", "internal")
    visibility = not is_local and op.visibility != "default" and op.visibility
    return _words(op.linkage != "external" and op.linkage, op.dso_local and "dso_local", visibility)


def _global(op: llvm.Global, marker: bytes | None) -> str:
    is_declaration = not (op.initializer or op.value) and op.linkage in ("external", "extern_weak")
    words = _words(
        op.linkage if is_declaration else _linkage(op),
        op.thread_local and "thread_local",
        op.unnamed_addr,
        op.addr_space != 0 and f"addrspace({op.addr_space})",
        # LLVM must not take the blanks after a marker for the data.
        (marker is not None or op.externally_initialized) and "externally_initialized",
        "constant" if op.constant else "global",
    )
    contents = type_name(op.global_type) + alignment(op) if is_declaration else _contents(op, marker)
    if section := _section(op):
        contents += f", {section}"
    return f"{global_name(op.sym_name)} = {words} {contents}"


def _section(op: llvm.Linked) -> str:
    return f"section {quote(op.section)}" if op.section else ""


def _contents(op: llvm.Global, marker: bytes | None) -> str:
    """A global's type, first value and alignment."""
    if (dense := bulk_data(op)) and any(dense.data):
        element_size = element_bytes(dense.type.element)
        if marker:
            blanks = f"[{dense.type.size * element_size - len(marker)} x i8]"
            value = f"<{{ [{len(marker)} x i8], {blanks} }}> <{{ {typed_bytes(marker)}, {blanks} zeroinitializer }}>"
        else:
            value = typed_bytes(dense.data * (dense.type.size if dense.is_splat else 1))
        return f"{value}, align {op.alignment or ARRAY_ALIGNMENT}"
    if op.initializer:
        value = _initializer(op.initializer)
    else:
        value = constant(op.value, op.global_type) if op.value else "undef"
    return f"{type_name(op.global_type)} {value}{alignment(op)}"


Tree = str | list["Tree"]  # a constant, or the members of one that insertions have taken apart


def _initializer(block: Block) -> str:
    """What a global's region returns, as one constant expression."""
    names, trees = Names({}), dict[Value, Tree]()
    for op in block.ops[:-1]:
        tree: Tree | None
        if isinstance(op, llvm.InsertValue):
            tree = _inserted(op, trees[op.container], op.container.type, op.position, trees[op.value])
        elif isinstance(op, llvm.GEP):
            tree = f"getelementptr ({gep_operands(op, names)})"
        elif isinstance(op, llvm.PtrToInt | llvm.IntToPtr | llvm.Bitcast | llvm.AddrSpaceCast):
            tree = instruction_for(op, names).replace(" ", " (", 1) + ")"
        elif (tree := literal(op)) is None:
            raise op.error("cannot be part of a global's initializer")
        trees[op.result] = tree
        if isinstance(tree, str):
            names[op.result] = tree
    if not isinstance(result := block.terminator, llvm.Return):
        raise result.error("cannot end a global's initializer")
    return _joined(trees[result.operands[0]], result.operands[0].type)


def _inserted(op: Operation, tree: Tree, type: Type, position: tuple[int, ...], member: Tree) -> Tree:
    """The tree with the member at this position replaced."""
    if not position:
        return member
    op.require(isinstance(tree, list) or tree.isalpha(), "in an initializer must start from undef, poison or zero")
    members, at = llvm.member_types(type), position[0]
    trees = list(tree) if isinstance(tree, list) else [tree for _ in members]
    return [*trees[:at], _inserted(op, trees[at], members[at], position[1:], member), *trees[at + 1 :]]


def _joined(tree: Tree, type: Type) -> str:
    if isinstance(tree, str):
        return tree
    members = zip(llvm.member_types(type), tree, strict=True)
    return aggregate(type, [f"{type_name(t)} {_joined(member, t)}" for t, member in members])


def _result_attributes(op: llvm.Func) -> str:
    if op.is_declaration and op.sym_name in NOALIAS_FUNCTIONS and op.function_type.result is llvm.ptr:
        return "noalias"
    if not op.is_declaration and op.function_type.result is i1 and not op.res_attrs:
        return "zeroext"  # C reads all eight bits of a bool, where LLVM would define only the lowest
    return parameter_attributes(op.res_attrs, 0)


def _passthrough(entry: Attribute) -> str:
    match entry:
        case StringAttr(key):
            return key if key in FUNCTION_KEYWORDS else quote(key)
        case ArrayAttr((StringAttr("allockind"), StringAttr(bits))) if bits.isdecimal():
            kinds = ",".join(kind for at, kind in enumerate(ALLOCATION_KINDS) if int(bits) >> at & 1)
            return f"allockind({quote(kinds)})"
        case ArrayAttr((StringAttr(key), StringAttr(value))):
            return f"{quote(key)}={quote(value)}"
    raise Error(f"a passthrough attribute must be a string or a pair of strings, not {entry}")


def _string_attributes(op: llvm.Func) -> Iterator[str]:
    """The properties that LLVM takes as "key"="value"."""
    for name in FUNCTION_STRINGS:
        if (written := getattr(op, name)) is not None:
            if (text := STRING.decode(written)) is None:
                raise op.error(f"attribute '{name}' must be {STRING.summary}")
            yield f"{quote(name.replace('_', '-'))}={quote(text)}"
    if op.target_features is not None:
        listed = TARGET_FEATURES.decode(op.target_features)
        if listed is None or not all(map(FEATURE.fullmatch, listed.features)):
            raise op.error("""attribute 'target_features' must be like #llvm.target_features<["+avx", "-fma"]>""")
        yield f'"target-features"={quote(",".join(listed.features))}'


class _Function:
    """Block arguments become phi nodes, and values are numbered as LLVM itself would number them."""

    def __init__(self, op: llvm.Func, intrinsics: dict[str, str], lines: LineTable | None) -> None:
        self.op, self.lines = op, lines
        self.names = Names(intrinsics)
        self.incoming: dict[Value, list[tuple[Value, str]]] = {}  # for each block argument: what comes, and from where
        self.detours: list[str] = []
        self.subprogram = lines.subprogram(op) if lines and not op.is_declaration else ""

    def text(self, attributes: str) -> str:
        if self.op.is_declaration:
            return f"declare {self._header()}"
        self._name_values()
        for block in self.op.region.blocks:
            if isinstance(block.terminator, cf.Jump):
                self._connect(block.terminator)
        header = _words("define", self._header(attributes), self.subprogram and f"!dbg {self.subprogram}", "{")
        body = [line for block in self.op.region.blocks for line in self._block(block)]
        return "\n".join([header, *body, *self.detours, "}"])

    def _header(self, attributes: str = "") -> str:
        op, type = self.op, self.op.function_type
        names = [""] * len(type.inputs) if op.is_declaration else [self.names[a] for a in op.body.arguments]
        parameters = [
            _words(type_name(input), parameter_attributes(op.arg_attrs, at), names[at])
            for at, input in enumerate(type.inputs)
        ]
        try:
            passthrough = [_passthrough(entry) for entry in op.passthrough or ()]
        except Error as error:
            raise error.at(op.location) from None
        return _words(
            _linkage(op),
            op.calling_convention != "ccc" and op.calling_convention,
            _result_attributes(op),
            f"{type_name(type.result)} {global_name(op.sym_name)}({', '.join(parameters + ['...'] * type.is_vararg)})",
            op.unnamed_addr,
            *(word for field, word in FUNCTION_FLAGS.items() if getattr(op, field)),
            *_string_attributes(op),
            *passthrough,
            attributes,
            _section(op),
            alignment(op).removeprefix(", "),
        )

    def _name_values(self) -> None:
        names, numbers = self.names, count()
        for block in self.op.region.blocks:
            for item in [*block.arguments, block] if block is self.op.body else [block, *block.arguments]:
                names[item] = f"%{next(numbers)}"  # type: ignore[index]
            for op in block:
                op.require(not op.regions, "cannot stand in a function")
                if op.results:
                    names[op.results[0]] = literal(op) or f"%{next(numbers)}"

    def _connect(self, branch: cf.Jump) -> None:
        """A phi node tells edges apart only by their source, so a second edge to one block takes a detour."""
        labels = self.names.labels[branch] = []
        seen: set[Block] = set()
        for successor, values in branch.edges:
            source, label = self.names[branch.block], self.names[successor]
            if values and successor in seen:
                source = f"%edge{len(self.detours)}"
                self.detours.append(f"{source[1:]}:\n  br label {label}")
                label = source
            seen.add(successor)
            labels.append(label)
            for argument, value in zip(successor.arguments, values, strict=True):
                self.incoming.setdefault(argument, []).append((value, source))

    def _block(self, block: Block) -> Iterator[str]:
        names = self.names
        if block is not self.op.body:
            yield f"{names[block][1:]}:"
            for argument in block.arguments:
                edges = ", ".join(f"[ {names[v]}, {source} ]" for v, source in self.incoming.get(argument, ()))
                type = type_name(argument.type)
                yield f"  {names[argument]} = " + (f"phi {type} {edges}" if edges else f"freeze {type} poison")
        for op in block:
            name = names[op.results[0]] if op.results else ""
            if name and name[0] != "%":  # a constant is written where it is used
                continue
            line = f"  {name} = {instruction_for(op, names)}" if name else f"  {instruction_for(op, names)}"
            yield f"{line}, !dbg {self.lines.location(op.location, self.subprogram)}" if self.lines else line
