"""The `filecheck` command, without the import that it needs only for --version. That is a third of each run."""

import sys

from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options

sys.exit(Matcher.from_opts(parse_argv_options(sys.argv)).run())
