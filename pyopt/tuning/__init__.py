"""Times a function on generated inputs, and searches for the flags that make it fastest.

Start at search.py. It takes its candidates from spaces.py and times them with timing.py. work.py counts a function's
arithmetic, and report.py shows the results.
"""
