"""Measures pyopt beside its peers, checks the results, and prints Markdown tables. See docs/performance.md."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from harness import DOCS, Options, require, use_threads

# Each part is a module with a `report`; blog.py is the shortest. They share harness.py for timing and tables,
# kernels.py for the programs, and peers.py for the rivals. demo.py, coefficients.py and ulps.py run on their own.
PARTS = ["blog", "optimize", "scripts", "threads", "arm", "tool", "scaling", "models"]
PAGE = DOCS / "performance.md"


def setting() -> str:
    from pyopt import __version__
    from pyopt.target import Target

    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"Measured on {model[1] if model else platform.machine()} ({Target().cpu}, {os.cpu_count()} cores), "
        f"{platform.system()}, with pyopt {__version__}, Python {platform.python_version()}, "
        f"llvmlite {version('llvmlite')} and NumPy {version('numpy')}."
    )


def write(part: str, text: str) -> None:
    start, end = f"<!-- {part} -->\n", f"<!-- /{part} -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(start)
    require(end in rest, f"{PAGE} has no markers for '{part}'")
    PAGE.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="tiny sizes: checks the results, but times mean nothing")
    mode.add_argument("--write", action="store_true", help="also update docs/performance.md and its charts")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"no part is called '{unknown[0]}'; choose from {', '.join(PARTS)}")

    use_threads(1)
    options = Options(arguments.quick, arguments.write)
    for part in arguments.parts or PARTS:
        print(f"## {part}\n", flush=True)
        text = f"{importlib.import_module(part).report(options)}\n\n{setting()}"
        print(text, end="\n\n", flush=True)
        if options.write:
            write(part, text)


if __name__ == "__main__":
    main()
