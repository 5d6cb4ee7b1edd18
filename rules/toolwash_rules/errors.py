"""The errors rule: a failure must look like one, and must say something."""

from dataclasses import replace

from .context import Context
from .empty import says_nothing
from .notices import notice
from .result import Result

NO_MESSAGE = notice("the tool reported an error and gave no message. The call failed; its cause is unknown.")


def mend_errors(result: Result, context: Context) -> Result:
    if result.crashed and not result.is_error:
        return replace(result, is_error=True).finding("unflagged-error", "marked a crash as an error")
    if result.is_error and says_nothing(result):
        return result.noting(NO_MESSAGE).finding("vague-error", "gave text to an error that had none")
    return result
