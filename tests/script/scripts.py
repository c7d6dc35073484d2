"""Short ways to write scripts in tests."""

import re
from collections import Counter

import numpy as np

import pyopt

LAYER = """func.func @f(%a: tensor<7x5xf32>, %b: tensor<5x6xf32>, %c: tensor<7x6xf32>) -> tensor<7x6xf32> {
  %one = arith.constant 1.0 : f32
  %i = linalg.fill ins(%one : f32) outs(%c : tensor<7x6xf32>) -> tensor<7x6xf32>
  %p = linalg.matmul ins(%a, %b : tensor<7x5xf32>, tensor<5x6xf32>) outs(%i : tensor<7x6xf32>) -> tensor<7x6xf32>
  %r = linalg.add ins(%p, %c : tensor<7x6xf32>, tensor<7x6xf32>) outs(%c : tensor<7x6xf32>) -> tensor<7x6xf32>
  return %r : tensor<7x6xf32>
}"""


def spelled(text):
    """`A` is a handle to ops, `P` a parameter, `(A)3` gives three handles, and `<name>` matches ops in %root."""
    text = re.sub(r"= <([\w.]+)>", r'= transform.structured.match ops{["\1"]} in %root : (A)1', text)
    text = re.sub(r"\)(\d)", lambda found: f") -> ({', '.join('A' * int(found[1]))})", text)
    text = re.sub(r"(?m)(^ *|= )(?!transform|dot|inner|parallel|outer|true|false|f32)(?=[a-z])", r"\1transform.", text)
    return re.sub(r"\bP\b", "!transform.param<i64>", re.sub(r"\bA\b", "!transform.any_op", text))


def with_script(steps, payload=LAYER, sequences=""):
    return f"""{payload}
module attributes {{transform.with_named_sequence}} {{ {spelled(sequences)}
  transform.named_sequence @__transform_main(%root: !transform.any_op) {{
    {spelled(steps)}
    transform.yield
  }}
}}"""


def run(*parts, **named):
    return pyopt.run_passes(with_script(*parts, **named), "-transform-interpreter -drop-transform-scripts")


def checked(steps, payload=LAYER, sequences=""):
    """Runs the script, checks that @f computes what it did, and gives how many of each op there are."""
    module, rng = run(steps, payload, sequences), np.random.default_rng(0)
    types = next(op for op in pyopt.parse(payload).body).signature.inputs
    arguments = [
        rng.integers(-9, 9, type.shape).astype(str(type.element).replace("f", "float").replace("i", "int"))
        for type in types
    ]
    outcomes = []
    for text in payload, str(module):
        copies = [argument.copy() for argument in arguments]
        outcomes.append([pyopt.interpret(text).f(*copies), *copies])
    np.testing.assert_equal(*outcomes, err_msg=str(module))
    return Counter(op.name for op in module.walk())
