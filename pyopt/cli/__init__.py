"""The commands. Start at opt.py, which is `pyopt` itself.

run.py, translate.py, tune.py and reduce.py are `pyopt-run` and the others, and command.py has what they all share.

    flags.py                   declaring a flag, and having click read it
    files.py, messages.py      input and output, and diagnostics on stderr
    steps.py                   the plugins and passes on a command line
    observers.py               the flags that print the IR or a diff around each pass
    stopwatch.py               -mlir-timing
    functions.py               the choice of a function to run or to tune
    manual.py, reference.py    print docs/passes.md and docs/ops.md
"""

import gc
import signal
from contextlib import suppress

# Ctrl-C ends a command at once and quietly: while it is still loading, and in native code too.
with suppress(ValueError):  # only the main thread may set a handler
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

# Our classes and the IR are large graphs that live to the end, which the collector would only scan again and again.
gc.disable()
