"""The symbols and sections by which machine code and its caller find each other. Changing one changes the format."""

MANIFEST, WEIGHTS = ".pyopt.manifest", ".pyopt.weights"  # sections of a saved library
WEIGHTS_START = "pyopt.weights"
LIST_GLOBALS, KEEP_SPARE, FREE_SPARES = "pyopt.globals", "pyopt.keep_spare", "pyopt.free_spares"


def entry_name(number: int) -> str:
    return f"pyopt.call.{number}"
