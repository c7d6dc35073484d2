"""Each package imports only from those listed before it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "pyopt"
ORDER = """progress ir files forks rewrite dialects syntax interpreter analysis target calling explain transforms
schedule conversions passes backend checking api plugin tuning cli""".split()  # noqa: SIM905


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("pyopt."))


@pytest.mark.parametrize("layer", ORDER)
def test_imports_point_upwards(layer):
    later = set(ORDER[ORDER.index(layer) + 1 :])
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        is_syntax = layer == "dialects" and "syntax" in (path.stem, path.parent.name)  # only the front end imports it
        assert not (later - {"syntax"} if is_syntax else later) & set(imported_layers(path)), path


def test_every_package_has_a_place():
    assert {path.stem for path in PACKAGE.glob("[a-z]*") if path.name != "py.typed"} <= set(ORDER)
