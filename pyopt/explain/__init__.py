"""Showing people what IR does: in words and pseudo-code, or as a graph."""
