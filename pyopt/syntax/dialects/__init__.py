"""The custom forms of each dialect: a reader and a printer, side by side, for each rule in grammar/."""

from pyopt.dialects import import_modules

import_modules(__name__)
