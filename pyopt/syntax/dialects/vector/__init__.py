"""The forms in vector.lark."""

from pyopt.dialects import import_modules

import_modules(__name__)
