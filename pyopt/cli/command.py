"""What the commands share: flags as LLVM's tools take them, passes in order, the target, and how a run ends."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NoReturn

from pyopt import __version__
from pyopt.cli.flags import Answered, Flag, read_flags
from pyopt.cli.messages import show, show_crash
from pyopt.files import MARKER, has_installed_plugins
from pyopt.ir import Error, InternalError
from pyopt.target import Target

Callback = Callable[..., Any]
FAILURE, BUG, INTERRUPTED = 1, 70, 128 + signal.SIGINT  # exit statuses


HELP = Flag("-h", "--help")  # click adds it
output_option = Flag("-o", "output", metavar="FILE", default="-", help="Write there, unless the run fails.")
plugin_option = Flag(
    "--load-plugin", metavar="FILE", multiple=True, expose_value=False, help="Add a Python file's passes and dialects."
)
unregistered_option = Flag("--allow-unregistered-dialect", help="Pass unknown ops, types and attributes through.")
split_option = Flag("--split-input-file", group="Testing", help=f"Treat each part between `{MARKER}` lines as a file.")
version_option = Flag("--version", answer=lambda: f"pyopt {__version__}", help="Print the version.")


def target_options(callback: Callback) -> Callback:
    """Adds llc's flags, and gives the command their `target`."""

    @Flag("--mtriple", metavar="TRIPLE", group="Target", help="Such as aarch64-linux-gnu. The default is this machine.")
    @Flag("--mcpu", metavar="CPU", group="Target", help="Such as znver4, neoverse-v1 or native.")
    @Flag("--mattr", metavar="FEATURES", multiple=True, group="Target", help="Such as +sve,+i8mm.")
    @wraps(callback)
    def with_target(mtriple: str | None, mcpu: str | None, mattr: tuple[str, ...], **others: Any) -> Any:
        return callback(target=Target(mtriple, mcpu, ",".join(mattr) or None), **others)

    return with_target


class Command:
    """Decorates a command's function, above its flags. The function may raise an Error, or return an exit status.

    Declare long flags with two dashes; users may give one. The function also gets the `path` of the input, and with
    `takes_passes` the `steps`.
    """

    def __init__(self, name: str, examples: str, takes_passes: bool = False) -> None:
        self.name, self.examples, self.takes_passes = name, examples, takes_passes

    def __call__(self, function: Callback) -> Callable[..., NoReturn]:
        self.function = function
        self.flags: list[Flag] = vars(function)["flags"]
        return self.main

    def parse(self, arguments: list[str]) -> dict[str, Any]:
        """Sort the words into plugins, passes, flags and paths, and give click only the last two.

        Left to itself, click would read -convert-to-llvm as `-c -o nvert-to-llvm`, and forget the order of the passes.
        """
        known = {name.lstrip("-"): (name, flag) for flag in [*self.flags, HELP] for name in flag.spellings}
        plugins: list[str] = []
        passes: list[str] = []  # looked up last, since a plugin that defines one may come later on the line
        flags: list[str] = []
        paths: list[str] = []
        words = iter(arguments)
        for word in words:
            name = word.lstrip("-").partition("=")[0]
            if word == "--":
                paths += words
            elif word == "-" or not word.startswith("-"):
                paths.append(word)
            elif name == "load-plugin" and name in known:
                plugins.append(_value_of(word, words))
            elif name in known:
                flags += _for_click(*known[name], word, words)
            elif self.takes_passes and name in ("pass-pipeline", "p"):
                passes.append(f"-pass-pipeline={_value_of(word, words)}")
            else:
                passes.append(word)
        steps = []
        if passes or plugins or ("load-plugin" in known and has_installed_plugins()):
            from pyopt.cli.steps import load_plugins, steps_for

            if "load-plugin" in known:
                load_plugins(plugins, known)
            steps = [step for word in passes for step in steps_for(word, known, self.takes_passes)]
        return self._values(flags, paths) | ({"steps": steps} if self.takes_passes else {})

    def _values(self, flags: list[str], paths: list[str]) -> dict[str, Any]:
        if flags or len(paths) > 1:
            usage = "[PASSES] [OPTIONS]" if self.takes_passes else "[OPTIONS]"
            manual = {"help": self.function.__doc__, "epilog": self.examples, "options_metavar": usage}
            return read_flags(self.name, self.flags, [*flags, "--", *paths], **manual)
        # A file and passes are the commonest line, and importing click would add a fifth to a short run.
        defaults = {name: value for flag in self.flags for name, value in flag.default().items()}
        return defaults | {"path": paths[0] if paths else "-"}

    def main(self, arguments: list[str] | None = None) -> NoReturn:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the run at once, even in native code
        if hasattr(signal, "SIGPIPE"):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so does a closed pipe, quietly
        status = FAILURE
        try:
            status = self.function(**self.parse(sys.argv[1:] if arguments is None else arguments)) or 0
        except Answered:
            status = 0
        except KeyboardInterrupt:  # of a command that catches Ctrl-C itself, at a moment when it does not
            status = INTERRUPTED
        except MemoryError:
            show(Error("out of memory").diagnostic)
        except Exception as error:
            if isinstance(error, Error) and not isinstance(error, InternalError):
                show(error.diagnostic)
            elif show_crash(error):
                status = BUG
        gc.freeze()  # or Python would take the IR apart on its way out
        sys.exit(status)


def _for_click(name: str, flag: Flag, word: str, rest: Iterator[str]) -> list[str]:
    """One flag as click takes it: two dashes, then its value as a word of its own. `-switch=false` is left out."""
    from pyopt.passes.definition import parse_truth

    if not flag.is_switch:
        return [name, _value_of(word, rest)]
    return [name] if "=" not in word or parse_truth(word.partition("=")[2]) else []


def _value_of(word: str, rest: Iterator[str]) -> str:
    """What follows the `=`, or else the next word."""
    value = word.partition("=")[2] if "=" in word else next(rest, None)
    if value is None:
        raise Error(f"{word} needs a value")
    return value
