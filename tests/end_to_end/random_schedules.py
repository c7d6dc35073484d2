"""A Hypothesis strategy for transform scripts. Each step is drawn for an op that the steps before it have left."""

import math

from hypothesis import strategies as st

import pyopt
from pyopt.dialects import linalg
from pyopt.ir import OPS
from pyopt.passes.script.interpreter import inner_first

ANY = "!transform.any_op"
MOST_LANES = 300  # LLVM takes minutes over very large masked vectors
RULE_SETS = [name for name in OPS if name.startswith("transform.apply_patterns.")] + [
    *(f"transform.apply_patterns.vector.lower_contraction lowering_strategy = {s}" for s in ("dot", "parallelarith")),
    "transform.apply_patterns.vector.lower_multi_reduction lowering_strategy = innerreduction",
]


def step(text, results=1, operands=ANY):
    return f"transform.{text} : ({operands}) -> ({', '.join([ANY] * results)})"


def on_structured(draw, op):
    rank = len(op.iterators)
    sizes = draw(st.lists(st.sampled_from([0, 0, 1, 2, 3, 4]), min_size=rank, max_size=rank))
    order, loops = draw(st.permutations(range(rank))), sum(map(bool, sizes))
    reduced = [size or 2 if kind == "reduction" else 0 for size, kind in zip(sizes, op.iterators, strict=True)]
    lanes = [(extent or 16) + size % 2 for extent, size in zip(op.static_extents, sizes, strict=True)]
    padded, number = [loop for loop in range(rank) if sizes[loop]], draw(st.integers(0, 3))
    pad = f"pad_to_multiple_of {[sizes[loop] for loop in padded]} {{padding_dimensions = {padded}, nofold_flags = [1]}}"
    tile = step(f"structured.tile_using_for %op tile_sizes {sizes} interchange = {order}", 1 + loops)
    produced = [at for at, value in enumerate(op.operands) if isinstance(value.owner, linalg.Structured)] or [0]
    full = "use_full_tiles_by_default" * (number % 2)
    return [
        tile,
        step(f"structured.tile_using_forall %op tile_sizes {sizes or [0]}", 2),
        step(f"structured.tile_using_forall %op num_threads {sizes or [0]}", 2),
        step(f"structured.fuse %op tile_sizes {sizes} {{apply_cleanup}}", 1 + loops),
        step(f"structured.tile_reduction_using_for %op by tile_sizes = {reduced}", 4),
        step(f"structured.tile_reduction_using_forall %op by num_threads = {reduced}", 4),
        step(f"structured.split_reduction %op {{split_factor = 2{', inner_parallel' * (number % 2)}}}", 4),
        f"transform.structured.split %op after {number} {{dimension = {order[0] if order else 0}}} : {ANY}",
        step(f"structured.interchange %op iterator_interchange = {order}"),
        step(f"structured.pad %op {pad}", 3),
        step(f"structured.pack %op packed_sizes = {sizes}"),
        *(step(f"structured.{name} %op") for name in ("generalize", "specialize", "convert_to_loops")),
        step("structured.convert_conv2d_to_img2col %op", 2),
        f"transform.structured.vectorize %op : {ANY}",
        *[f"transform.structured.vectorize %op vector_sizes {lanes} : {ANY}"] * 4 * (math.prod(lanes) <= MOST_LANES),
        into_a_loop(),
        f"""%tile, %loop = {step(f"structured.tile_using_forall %op tile_sizes {sizes or [0]}", 2)}
        %slice = {step(f"get_producer_of_operand %tile[{produced[number % len(produced)]}]")}
        %producer = {step("get_producer_of_operand %slice[0]")}
        %one = {step("get_parent_op %tile")}
        {step("structured.fuse_into_containing_op %producer into %one", 2, f"{ANY}, {ANY}")}""",
        f"%tile:{1 + loops} = {tile}\n" + step(f"structured.promote %tile#0 {{{full}}}"),
    ]


def into_a_loop():
    """Into the loop around a user."""
    return f"""%users = {step("get_consumers_of_result %op[0]")}
      %loops = {step('get_parent_op %users {op_name = "scf.for", deduplicate}')}
      %loop, %others = {step("split_handle %loops {overflow_result = 1, fail_on_payload_too_small = false}", 2)}
      transform.foreach %loop : {ANY} {{ ^bb0(%one: {ANY}):
        {step("structured.fuse_into_containing_op %op into %one", 2, f"{ANY}, {ANY}")} }}"""


def on_other(draw, op):
    factor, named = draw(st.integers(1, 3)), f'!transform.op<"{op.name}">'
    cast = f"%named = transform.cast %op : {ANY} to {named}\n      "
    rules = " ".join(draw(st.lists(st.sampled_from(RULE_SETS), min_size=1, max_size=4)))
    lowered = ", ".join(
        f'!transform.op<"{name}">' for name in ("tensor.pad", "tensor.expand_shape", "linalg.transpose")
    )
    return {
        "scf.for": [
            *(f"transform.loop.{name} %op {{factor = {factor}}} : {ANY}" for name in ("unroll", "unroll_and_jam")),
            *(cast + step(f"loop.peel %named {{peel_front = {front}}}", 2, named) for front in ("true", "false")),
            step("loop.coalesce %op"),
            step('loop.outline %op {func_name = "kernel"}', 2),
            f"transform.loop.hoist_loop_invariant_subsets %op : {ANY}",
            f"transform.loop.promote_if_one_iteration %op : {ANY}",
            f"transform.apply_licm to %op : {ANY}",
        ],
        "scf.forall": [step("loop.forall_to_for %op"), step("loop.forall_to_parallel %op")],
        "tensor.pad": [
            step(f"structured.hoist_pad %op by {factor} loops"),
            step("structured.rewrite_in_destination_passing_style %op"),
            step(f"structured.tile_using_for %op tile_sizes [{factor}]", 2),
        ],
        "linalg.pack": [cast + f"transform.structured.lower_pack %named : ({named}) -> ({lowered})"],
        "func.func": [
            *[f"transform.apply_patterns to %op {{ {rules} }} : {ANY}"] * 5,
            step("structured.vectorize_children_and_apply_patterns %op {vectorize_padding}"),
            step("structured.hoist_redundant_vector_transfers %op"),
            step("memref.erase_dead_alloc_and_stores %op", 0),
            f"transform.bufferization.eliminate_empty_tensors %op : {ANY}",
            f"transform.apply_cse to %op : {ANY}",
        ],
    }.get(op.name)


def script(steps):
    """A step that is refused is skipped."""
    return f"""
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: {ANY}) {{{"".join(steps)}
    transform.yield
  }}
}}"""


def chosen(op, module, text):
    number = [other for other in inner_first(module) if other.name == op.name].index(op)
    parts = step(f"split_handle %all {{fail_on_payload_too_small = false, overflow_result = {number + 1}}}", number + 2)
    return f"""
    transform.sequence %root : {ANY} failures(suppress) {{ ^bb0(%module: {ANY}):
     transform.sequence %module : {ANY} failures(propagate) {{ ^bb0(%payload: {ANY}):
      %all = {step(f'structured.match ops{{["{op.name}"]}} in %payload')}
      {f"%before:{number}, " if number else ""}%op, %after = {parts}
      {text}
    }} }}"""


@st.composite
def schedules(draw, program):
    steps, text = [], program
    for _ in range(draw(st.integers(1, 6))):
        module = pyopt.parse(text)
        kinds = ("scf.for", "scf.forall", "tensor.pad", "linalg.pack", "func.func")
        ops = [op for op in module.walk()[::-1] if isinstance(op, linalg.Structured) or op.name in kinds]
        op = draw(st.sampled_from(ops + ops[-1:] * len(ops) * ("vector." in text)))  # rule sets need vectors
        choices = on_structured(draw, op) if isinstance(op, linalg.Structured) else on_other(draw, op)
        choices = [choice for choice in choices if op.results or "get_consumers" not in choice]
        steps.append(chosen(op, module, draw(st.sampled_from(choices))))
        text = str(pyopt.run_passes(text + script(steps[-1:]), "-transform-interpreter -drop-transform-scripts"))
        text = "\n".join(line for line in text.splitlines() if line not in ("module {", "}"))  # its functions
    return script(steps)
