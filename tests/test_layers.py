"""Each package imports only from those listed before it, and no modules import each other in a circle."""

import ast
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ORDER = """progress ir files forks rewrite dialects syntax interpreter analysis target calling explain transforms
schedule conversions passes backend checking catalogue api plugin tuning cli""".split()  # noqa: SIM905


def modules_in(package):
    """Each module's path, by its name. The benchmarks are scripts, which import each other by their bare names."""
    if package == "benchmarks":
        return {path.stem: path for path in ROOT.glob("benchmarks/*.py")}
    paths = [*ROOT.glob(f"pyopt/{package}.py"), *ROOT.glob(f"pyopt/{package}/**/*.py")]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in paths}


@cache
def syntax_tree(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def imported_names(node, *, for_types):
    """Those in functions too. `from a import b` gives a.b, whether or not b is a module."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif for_types or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from imported_names(child, for_types=for_types)


@pytest.mark.parametrize("layer", ORDER)
def test_imports_point_upwards(layer):
    later = set(ORDER[ORDER.index(layer) + 1 :])
    for name, path in modules_in(layer).items():
        names = imported_names(syntax_tree(path), for_types=True)
        imported = {name.split(".")[1] for name in names if name.startswith("pyopt.")}
        if layer == "dialects" and "syntax" in name.split("."):  # only the front end imports such a module
            imported.discard("syntax")
        assert not later & imported, path


@pytest.mark.parametrize("package", [*ORDER, "benchmarks"])
def test_no_import_circles(package):
    modules = modules_in(package)
    imports = {
        module: {
            name if name in modules else name.rpartition(".")[0]
            for name in imported_names(syntax_tree(path), for_types=False)
        }
        for module, path in modules.items()
    }
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as circle:
        pytest.fail(" imports ".join(reversed(circle.args[1])), pytrace=False)


def test_every_package_has_a_place():
    assert {path.stem for path in ROOT.glob("pyopt/[a-z]*") if path.name != "py.typed"} <= set(ORDER)
