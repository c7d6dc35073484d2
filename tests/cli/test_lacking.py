"""The table of passes that pyopt lacks is true."""

import re
import shutil
import subprocess

import pytest

from pyopt.passes import PASSES, parse_step
from pyopt.passes.lacking import GAPS

LACKING = {name for gap in GAPS for name in gap.names.split()}
FLAGS = ("--explain", "-mlir-print-ir-after-all")


def test_we_lack_them_and_have_the_nearest():
    assert not LACKING & set(PASSES)
    for gap in GAPS:
        if gap.nearest and gap.nearest not in FLAGS:
            parse_step(gap.nearest)


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
def test_they_are_the_passes_of_mlir_opt():
    text = subprocess.run(["mlir-opt-22", "--help"], capture_output=True, text=True, check=True).stdout
    theirs = set(re.findall(r"^ {6}--([\w-]+)", text.partition("    Passes:")[2], re.MULTILINE))
    assert LACKING - theirs == set()
    assert {name for name in theirs - LACKING - set(PASSES) if not name.startswith("test-")} == set()
