"""Errors whose text is fit to show: it names a cause and never quotes a result."""


class SetupError(Exception):
    """A mistake in the settings, or in a file that they name."""


class RuleTimeout(Exception):
    """A user's pattern ran past its time limit, so the text is not known to be clean."""

    def __init__(self, rule: str) -> None:
        super().__init__(f"the secret rule '{rule}' ran past its time limit")
