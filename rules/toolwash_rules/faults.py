"""Errors whose text is fit to show: it names a cause and never quotes a result."""


class SetupError(Exception):
    """A mistake in the settings, or in a file that they name."""


class RuleFault(Exception):
    """A user's rule failed or ran past its time limit, so the text is not known to be clean."""
