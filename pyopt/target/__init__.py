"""What a CPU offers: its features, vector registers and caches."""

from pyopt.target.target import Target
