"""Holds a changed program to the original, by running both on the same random inputs."""

from pyopt.checking.checker import Checker, check_against
