"""A fault in a plugin ends the run with status 1 and a message at its line. Each needs a process of its own."""

import subprocess
import sys

import pytest

PASS = "@register_pass\ndef mine(module):\n"
OP = "class A(Operation, name='my.a'):\n"
GRAMMAR = "add_grammar('my.lark')"
FAULTS = {
    "missing": (None, "", "error: cannot read the plugin 'my.py': No such file"),
    "syntax": ("def f(:", "", "my.py:2:1: error: SyntaxError in a plugin: invalid syntax"),
    "exception": ("def f():\n    1 / 0\nf()", "", "my.py:3:5: error: ZeroDivisionError in a plugin: division by zero"),
    "crash in a pass": (PASS + "    module.typo", "", "my.py:4:5: error: AttributeError in a plugin"),
    "reproducer": (PASS + "    1 / 0", "", "note: wrote a reproducer to again.mlir"),
    "invalid IR": (PASS + "    module.walk()[-1].erase()", "", "note: the IR was valid before -mine"),
    "pass name": ("@register_pass\ndef tile(module): ...", "", "my.py:2:1: error: there is already a pass -tile"),
    "flag name": ("@register_pass\ndef emit(module): ...", "", "a plugin's pass -emit has the name of a flag"),
    "signature": ("@register_pass\ndef mine(module, n=1): ...", "", "my.py:2:1: error: a pass takes the module"),
    "option": ("@register_pass\ndef mine(module, *, n=0.5): ...", "", "my.py:2:1: error: option 'n' must be a bool"),
    "op name": ("class A(Operation, name='arith.addi'): ...", "", "my.py:2:1: error: there is already an op 'arith"),
    "form": (
        "class A(Operation, name='my.a'): ...\n@reads('my_form', A)\ndef read(r, kind): ...",
        "",
        "my.py:3:1: error: the grammar has no form 'my_form'",
    ),
    "missing grammar": ("add_grammar('no.lark')", "", "my.py:2:1: error: cannot read 'no.lark'"),
    "grammar syntax": (GRAMMAR, "a_form: VALUE\nb_form: VALUE )\n", "my.lark:2:15: error: the grammar is invalid"),
    "conflict": (
        GRAMMAR,
        "a_form: VALUE\nb_form: VALUE [location]\n",
        "my.lark:2:1: error: the grammar is invalid: in rule 'b_form'",
    ),
    "format": (OP + "    format = '$b attrs'", "", "my.py:2:1: error: in the format of 'my.a': there is no field 'b'"),
    "conflict in a format": (
        OP + "    body = Body()\n    format = 'attrs $body'",
        "",
        "my.py:2:1: error: in the format of 'my.a': one token is not enough",
    ),
    "type for a constraint": (
        "from pyopt.ir import i32\n" + OP + "    result = Result(i32)",
        "",
        "my.py:4:5: error: Result takes a constraint",
    ),
    "class for a codec": (OP + "    size = Property(int)", "", "my.py:3:5: error: Property takes a codec"),
    "bare decorator": ("@lowers\ndef rule(op, b): ...", "", "my.py:2:1: error: 'lowers' takes the classes of ops"),
    "name for a class": ("Dialect('my').pattern('my.a')", "", "my.py:2:1: error: 'pattern' takes the classes of ops"),
    "pattern": (
        "from pyopt.dialects import func\n@Dialect('my').pattern(func.Return)\ndef drop(op, b): return []\n"
        + PASS
        + "    pass",
        "",
        "my.py:3:1: note: a plugin may have caused this: the run used its 'drop'",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault(fault, tmp_path):
    code, grammar, message = FAULTS[fault]
    if code:
        (tmp_path / "my.py").write_text(f"from pyopt.plugin import *\n{code}\n")
    (tmp_path / "my.lark").write_text(grammar)
    command = [sys.executable, "-m", "pyopt", "--load-plugin=my.py", "-mine", "-canonicalize"]
    command.append("-mlir-pass-pipeline-crash-reproducer=again.mlir")
    run = subprocess.run(command, input="func.func @f() { return }", cwd=tmp_path, capture_output=True, text=True)
    assert message in run.stderr
    assert run.returncode == 1
    assert "Traceback" not in run.stderr and "bug in pyopt" not in run.stderr


IDLE_PLUGIN = """from pyopt.dialects import func
from pyopt.plugin import *
class A(Operation, name='my.a'): ...
@Dialect('my').pattern(func.Return)
def never(op, b): return None
"""
PYOPT_WITH_A_BUG = """from pyopt.cli.opt import main
from pyopt.passes import PASSES, Pass
PASSES['crash'] = Pass('crash', lambda module: 1 / 0)
main()"""


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [("", 70, "this is a bug in pyopt"), ('"my.a"() : () -> ()', 1, "my.py:3:1: note: a plugin may have caused this")],
)
def test_a_plugin_is_suspected_only_if_the_run_used_it(body, status, message, tmp_path):
    (tmp_path / "my.py").write_text(IDLE_PLUGIN)
    command = [sys.executable, "-c", PYOPT_WITH_A_BUG, "--load-plugin=my.py", "-canonicalize", "-crash"]
    text = f"func.func @f() {{ {body} return }}"
    run = subprocess.run(command, input=text, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == status and message in run.stderr


FOLDING = """from pyopt.ir import i32
from pyopt.plugin import *
class Ring(CustomType, name='my.ring'):
    def representation(self): return i32
class Raw(CustomAttribute, name='my.raw'):
    bits: int
class A(Operation, name='my.a'):
    result = Result()
    def fold(self): return {outcome}
lowers(A)(lambda op, b: None)
"""


@pytest.mark.parametrize(
    ("outcome", "flag", "message"),
    [
        ("6", "-canonicalize", "must fold to a value or an attribute for each result, not to 6"),
        ("Raw(6)", "-canonicalize", "folded to #my.raw<6>, but no @Dialect('my').constant makes an op of that"),
        ("None", "-lower-plugin-ops", "got None from its lowering"),
    ],
)
def test_a_faulty_fold_or_lowering_names_its_op(outcome, flag, message, tmp_path):
    (tmp_path / "my.py").write_text(FOLDING.format(outcome=outcome))
    text = 'func.func @f() -> !my.ring {\n%a = "my.a"() : () -> !my.ring\nreturn %a : !my.ring }'
    command = [sys.executable, "-m", "pyopt", "--load-plugin=my.py", flag]
    run = subprocess.run(command, input=text, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1 and f"<stdin>:2:6: error: 'my.a' op {message}" in run.stderr
