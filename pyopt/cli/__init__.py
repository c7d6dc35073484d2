"""The commands. Start at opt.py, which is `pyopt` itself.

run.py, translate.py, tune.py and reduce.py are `pyopt-run` and the others, and command.py has what they all share.
manual.py and reference.py print the generated pages of docs/. Each other file serves a flag or two.
"""

import gc
import signal
from contextlib import suppress

# Ctrl-C ends a command at once and quietly: while it is still loading, and in native code too.
with suppress(ValueError):  # only the main thread may say so
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

# Our classes and the IR are large graphs that live to the end, which the collector would only scan again and again.
gc.disable()
