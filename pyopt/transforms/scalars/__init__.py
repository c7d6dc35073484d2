"""The classic optimizations of SSA form. Each takes any op that holds others, and works on what is within it."""
