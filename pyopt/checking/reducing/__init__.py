"""pyopt-reduce: shrinks a module for as long as it stays interesting, which is to say that it still shows some fault.

edits.py     the ways to make a module smaller
search.py    tries them, on many places at once and then on fewer. Start here.
judges.py    what makes a text interesting: a command's exit status, or the way that passes fail on it
"""
