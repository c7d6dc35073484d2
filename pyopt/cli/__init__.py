"""The commands."""

import gc
import signal
from contextlib import suppress

# Ctrl-C ends a command at once and quietly: while it is still loading, and in native code too.
with suppress(ValueError):  # only the main thread may say so
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

# Our classes and the IR are large graphs that live to the end, which the collector would only scan again and again.
gc.disable()
