"""What each op means, dialect by dialect."""

from pyopt.dialects import import_modules

import_modules(__name__)
