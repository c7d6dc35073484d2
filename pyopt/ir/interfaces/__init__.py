"""Interfaces: what passes may ask of an op without knowing which op it is. Each is a mixin class of ops."""
