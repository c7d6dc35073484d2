"""The manual tells the truth: its commands print what it shows, its Python runs, and its links lead somewhere."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

from pyopt.cli.manual import manual
from pyopt.cli.reference import reference
from pyopt.syntax.formats.grammar import formats_grammar

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS = {"llc-22": ["llc-22"], r"pyopt-run.*aarch64": ["qemu-aarch64", "aarch64-linux-gnu-gcc"]}


def blocks(language):
    return [
        pytest.param(textwrap.dedent(found[1]), id=f"{page.stem}-{number}")
        for page in PAGES
        for number, found in enumerate(re.finditer(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text("utf-8")), 1)
    ]


def run(command, folder):
    if not (folder / "examples").exists():
        shutil.copytree(ROOT / "examples", folder / "examples")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def as_pattern(shown):
    """`...` stands for any text in a line, and for any lines where it has a line to itself."""
    lines = [r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n" for line in shown]
    return "".join(lines)


@pytest.mark.parametrize("session", blocks("console"))
def test_commands(session, tmp_path):
    missing = [
        tool for use, tools in NEEDS.items() if re.search(use, session) for tool in tools if not shutil.which(tool)
    ]
    if missing:
        pytest.skip(f"needs {missing[0]}")
    if "-mcpu=haswell" in session and "-mtriple" not in session and platform.machine() != "x86_64":
        pytest.skip("needs an x86 machine")
    for exchange in re.split(r"(?m)^\$ ", session)[1:]:
        command, *shown = exchange.splitlines()
        printed = run(["sh", "-c", command], tmp_path)
        assert not shown or re.fullmatch(as_pattern(shown), printed), f"{command}\n{printed}"


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, tmp_path):
    run([sys.executable, "-c", code], tmp_path)


def links(page):
    """Each relative link, as a path and an anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in found]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in links(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(path))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {path for path, _ in links(readme)}


def test_the_source_names_only_pages_that_exist():
    for folder in "pyopt", "grammar", "examples", "benchmarks":
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".py", ".mlir", ".lark"):
                for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8")):
                    assert ROOT / name in PAGES, path


def test_the_page_of_passes_is_fresh():
    assert (ROOT / "docs/passes.md").read_text("utf-8") == manual(), "run `make docs`"


def test_the_page_of_ops_is_fresh():
    assert (ROOT / "docs/ops.md").read_text("utf-8") == reference(), "run `make docs`"


def test_the_rules_of_formats_are_fresh():
    assert (ROOT / "grammar/formats.lark").read_text("utf-8") == formats_grammar(), "run `make docs`"


def test_the_tutorial_quotes_its_example():
    example = "".join((ROOT / "examples/plugins" / name).read_text("utf-8") for name in ("poly.py", "poly.mlir"))
    for excerpt in re.findall(r"(?ms)^```text\n(.*?)^```", (ROOT / "docs/your-own-dialect.md").read_text("utf-8")):
        assert set(excerpt.splitlines()) <= set(example.splitlines())
