"""The interpreter of the transform dialect: one more driver over the transforms of one op.

driver.py       the passes: finding the entry point, and loading libraries
interpreter.py  running steps, and the two ways in which they fail
tracking.py     what each handle stands for, as ops are replaced and consumed
sequences.py    what each step does, in files named as those of dialects/transform/;
navigation.py     structured.py, loops.py and rule_sets.py are the others
watching.py     lets --verify-semantics look at the payload after each step
erase.py        dropping a script from a module
"""
