"""Each target is a module with `seeds()`, small valid inputs, and `check(data)`, which raises if a promise is broken.

The package imports nothing, since atheris can only follow modules that are imported under it.
"""

TARGETS = ("streams", "frames", "requests", "results", "tracebacks", "calls", "readers")
