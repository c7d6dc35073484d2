"""Times a function on generated inputs, and searches for the flags that make it fastest."""
