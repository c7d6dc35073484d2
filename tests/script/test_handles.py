"""Handles, failures, and the steps that run other steps."""

import pytest
from scripts import LAYER, checked, run, with_script

import pyopt
from pyopt.checking.checker import Checker
from pyopt.dialects import arith
from pyopt.dialects.transform import structured
from pyopt.ir import OPS, Dialect, f32, scalar
from pyopt.ir.diagnostics import reporting_to
from pyopt.passes import run_steps
from pyopt.passes.script import driver, interpreter, rule_sets

TILE = "%m = <linalg.matmul>\n%t, %l = structured.tile_using_for %m tile_sizes [4] : (A)2\n"
MATCHERS = """
named_sequence @is_add(%op: A {transform.readonly}) -> A {
  match.operation_name %op ["linalg.add", "linalg.fill"] : A
  yield %op : A }
named_sequence @tile(%op: A {transform.consumed}) -> A {
  %t, %l = structured.tile_using_for %op tile_sizes [2] : (A)2
  yield %l : A }
"""


def lines_of(steps, **named):
    """The error, and the line of text that it and each of its notes points at."""
    with pytest.raises(pyopt.Error) as caught:
        run(steps, **named)
    found = caught.value.diagnostic
    return found.message, [part.location.excerpt().partition("\n")[0] for part in (found, *found.notes)]


def remarks(steps, **named):
    heard = []
    with reporting_to(heard.append):
        run(steps, **named)
    return [(remark.message, remark.location.line) for remark in heard if remark.is_shown]


def test_every_op_has_a_meaning():
    known = {*interpreter.MEANINGS, *rule_sets.RULE_SETS, driver.NamedSequence, OPS["transform.yield"]}
    assert set(Dialect("transform").ops) == known


def test_a_dead_handle_shows_where_it_was_consumed():
    message, (use, made, consumer) = lines_of(TILE + "structured.vectorize %m : A")
    assert "uses a handle invalidated" in message
    assert "vectorize" in use and "structured.match" in made and "tile_using_for" in consumer


def test_handles_into_a_consumed_op_die_too():
    _, (use, _, consumer, payload) = lines_of(TILE + "loop.unroll %l {factor = 2} : A\nverify %t : A")
    assert "verify" in use and "unroll" in consumer and "linalg.matmul ins" in payload


def test_a_refusal_points_at_the_script_and_the_payload():
    message, (step, payload) = lines_of(TILE + "structured.vectorize %t : A")
    assert "'linalg.matmul' cannot be vectorized: its shape is dynamic" in message
    assert "vectorize" in step and "linalg.matmul ins" in payload


def test_handles_follow_replaced_ops():
    """Canonicalization gives the tile a static type, which takes a new op."""
    steps = """%m = <linalg.matmul>
    %t, %l = structured.tile_using_for %m tile_sizes [4] : (A) -> (A, !transform.op<"scf.for">)
    %main, %rest = loop.peel %l : (!transform.op<"scf.for">)2
    %tiles = <linalg.matmul>
    %f = <func.func>
    apply_patterns to %f { transform.apply_patterns.canonicalization } : A
    structured.vectorize %tiles : A"""
    assert checked(steps)["vector.contract"] == 2


SUPPRESSED = TILE + 'sequence %t : A failures(suppress) { ^bb0(%x: A):\n{}\nannotate %root "went.on" : A }'


def test_only_silenceable_failures_are_suppressed():
    assert "went.on" in str(run(SUPPRESSED.replace("{}", "structured.vectorize %x : A")))
    assert "unknown pass" in lines_of(SUPPRESSED.replace("{}", '%y = apply_registered_pass "no" to %x : (A)1'))[0]


def test_a_failed_alternative_is_undone():
    steps = """%f = <func.func>
    alternatives %f : A { ^bb0(%root: A):
      %m = <linalg.matmul>
      %t, %l = structured.tile_using_for %m tile_sizes [4] : (A)2
      structured.vectorize %t : A
    }, { ^bb0(%root: A):
      %m = <linalg.matmul>
      structured.vectorize %m : A }"""
    counts = checked(
        steps.replace("%root: A", "%s: A").replace(
            "<linalg.matmul>", 'structured.match ops{["linalg.matmul"]} in %s : (A)1'
        )
    )
    assert (counts["scf.for"], counts["vector.contract"]) == (0, 1)


def test_matchers_and_actions():
    steps = """%adds = collect_matching @is_add in %root : (A)1
    debug.emit_remark_at %adds, "add" : A
    %f = <func.func>
    %g, %loops = foreach_match in %f @is_add -> @tile : (A)2
    %n = num_associations %loops : (A) -> P
    debug.emit_param_as_remark %n, "loops:" at %g : P, A"""
    assert remarks(steps, sequences=MATCHERS) == [("add", 3), ("add", 5), ("loops: 2 : i64", 1)]


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ("%x = get_producer_of_operand %m[2] : (A)1", [3]),
        ("%x = get_consumers_of_result %m[0] : (A)1", [5]),
        ('%x = get_parent_op %all {op_name = "func.func", deduplicate} : (A)1', [1]),
        ('%x = get_parent_op %all {op_name = "scf.for", allow_empty_results} : (A)1', []),
        ('%x = select "linalg.add" in %all : (A)1', [5]),
        ("%y, %x = split_handle %all {overflow_result = 1} : (A)2", [4, 5]),
        ("%x = merge_handles deduplicate %m, %all : A", [4, 3, 5]),
        ("%x = replicate num(%all) %m : A, A", [4, 4, 4]),
        ("%x = structured.match attributes {value = 1.0 : f32} in %root : (A)1", [2]),
        ("%x = structured.match filter_result_type = f32 in %root : (A)1", [2, 4, 4, 5]),
        (
            "%v = get_operand %m[except(0, 1)] : (A) -> !transform.any_value\n"
            "%x = get_defining_op %v : (!transform.any_value)1",
            [3],
        ),
        ("%x = foreach %all, %m with_zip_shortest : A, A -> A { ^bb0(%p: A, %q: A):\nyield %p : A }", [3]),
    ],
)
def test_navigation(steps, lines):
    start = "%m = <linalg.matmul>\n%all = structured.match interface{LinalgOp} in %root : (A)1\n"
    assert [line for _, line in remarks(f'{start}{steps}\ndebug.emit_remark_at %x, "" : A')] == lines


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("structured.tile_to_gpu %root : A", "'transform.structured.tile_to_gpu' is not supported"),
        ('%x = cast %root : A to !transform.op<"scf.for">', "incompatible payload"),
        ("%a, %b = split_handle %root : (A)2", "expected to contain 2 payloads but it contains 1"),
        ("apply_cse to %root : A", "cannot apply a transform to itself"),
        ("%m = <linalg.add>\n%x = merge_handles %m, %m : A\nstructured.vectorize %x : A", "more than once"),
        ("%t = structured.tile_using_for %root tile_sizes [2] : (A)1", r"number of loops to tile \(1\)"),
        ("%t, %l = structured.tile_using_forall %root : (A)2", "needs either"),
        ("%m = <linalg.matmul>\n%t, %l = structured.tile_using_forall %m tile_sizes [0, 0, 2] : (A)2", "would race"),
        ("include @__transform_main failures(propagate) (%root) : (A)0", "recursion is not allowed"),
        ("%n = num_associations %root : (A) -> P\nmatch.param.cmpi ne %n, %n : P", "expected 1 ne 1"),
        ('%m = <func.func>\nannotate %m "sym_name" : A', "must be a string"),
    ],
)
def test_errors(steps, message):
    with pytest.raises(pyopt.Error, match=message):
        run(steps)


def test_an_argument_that_is_consumed_cannot_be_readonly():
    with pytest.raises(pyopt.Error, match="consumed in the body but is not marked"):
        run("", sequences=MATCHERS.replace("transform.consumed", "transform.readonly"))


def test_printing(capsys):
    run('%m = <linalg.matmul>\nprint %m {name = "found"} : A')
    assert capsys.readouterr().out.startswith("[[[ IR printer: found ]]]\n%1 = linalg.matmul ins(%arg0, %arg1")


def test_verify_semantics_names_the_step(monkeypatch, tmp_path):
    def spoil(step, script):
        script.root.walk(arith.Constant)[0].value = scalar(2.0, f32)

    monkeypatch.setitem(interpreter.MEANINGS, structured.Generalize, spoil)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    module = pyopt.parse(with_script("%a = <linalg.add>\n%g = structured.generalize %a : (A)1\n" + TILE))
    with pytest.raises(pyopt.Error, match=r"'transform\.structured\.generalize' changed the meaning of @f") as caught:
        run_steps(module, "-transform-interpreter", observers=[Checker(module).observe])
    assert "structured.generalize %a" in str(caught.value)


def test_lowering_drops_the_script():
    assert "transform" not in str(pyopt.run_passes(with_script(TILE, LAYER), "-lower-to-llvm"))
