"""The interpreter of the transform dialect. A script's ops are *steps*, and the IR that it changes is the *payload*.

    driver.py       the passes, which find the entry point and load libraries
    interpreter.py  runs steps, and defines the two ways in which they fail. Start here.
    tracking.py     what each handle stands for, as ops are replaced and consumed
    watching.py     lets --verify-semantics look at the payload after each step
    erase.py        drops a script from a module

What each step does is in the file that has the name of its file in dialects/transform/: sequences.py, navigation.py,
structured.py (with tiling), loops.py and rule_sets.py. Most steps only call a function of `pyopt.transforms`.
"""
