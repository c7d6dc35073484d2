"""The benchmarks check every result that they time. Here they run on tiny sizes, for those checks alone."""

import subprocess
import sys
from pathlib import Path

RUN = Path(__file__).parent.parent / "benchmarks" / "run.py"


def test_every_part_gets_right_results() -> None:
    run = subprocess.run([sys.executable, RUN, "--quick"], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    headings = [line for line in run.stdout.splitlines() if line.startswith("## ")]
    assert headings == [
        "## blog",
        "## optimize",
        "## scripts",
        "## threads",
        "## arm",
        "## tool",
        "## scaling",
        "## models",
    ]
