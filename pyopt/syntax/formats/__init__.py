"""From a format come a grammar rule, a reader and a printer.

    layout.py     finds the fields that a format names, and checks that it says enough
    rules.py      writes the Lark rule
    reading.py    writes the reader
    printing.py   writes the printer
    custom.py     the rule and the reader of a type or an attribute
    grammar.py    gathers the rules of all dialects, for grammar/formats.lark

Like MLIR's TableGen, reading.py and printing.py write source code, so that an op with a format is as quick as one
that is read and printed by hand. They do so when the op is first met.
"""
