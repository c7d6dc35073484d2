"""The transform dialect: scripts that say how to transform other IR, the payload. passes/script/ runs them.

Start at handles.py, and then read navigation.py for some simple steps.

handles.py     the types of the values in a script, which stand for payload ops, payload values or attributes
base.py        what all steps share: which handles they consume, and their usual formats
sequences.py   steps that run other steps
navigation.py  steps that find ops and make handles, and those that check and print
tiling.py      steps that tile and fuse linalg ops
structured.py  the other steps on linalg and tensor ops
loops.py       steps on loops and buffers
rule_sets.py   steps that apply rule sets and passes
"""

from pyopt.dialects.transform import loops, navigation, rule_sets, sequences, structured, tiling
from pyopt.ir import Dialect

Dialect("transform").is_partial = True
