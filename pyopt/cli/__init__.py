"""The commands."""

import gc

# Our classes and the IR are large graphs that live to the end, which the collector would only scan again and again.
gc.disable()
