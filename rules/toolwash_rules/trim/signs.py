"""The words by which tools report a failure, and how much each tells.

The patterns are Hyperscan's, over `searchable` bytes, where `?` stands for any character outside ASCII.
None holds a counted repeat or a `.*`: those are what make compiling slow.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Sign:
    pattern: str
    weight: float
    """0 for a line that reports no failure, but must stay."""
    looks_back: bool = False
    """The explanation comes before this line, not after it."""


_W = r"[^\w/.'\"`-]"
_START = r"(?:^|\dZ |[\]|] )"
"""The start of a line, or the end of a timestamp or a job's label before it."""

SAVED = Sign(
    r"(?i:(?:full|complete|whole|entire) (?:build |test |command |tool |raw )?(?:output|log|result|content|response)"
    r"|(?:output|logs?|results?) (?:is |was |has been |were )?(?:saved|written|stored|truncated|too l))",
    0,
)
STATUS = Sign(r"^(?i:exit[ _]?(?:code|status)|return[ _]?code)[:=]? ?-?\d+\r?$", 0)
CROSS = Sign(rf"{_START}[ \t]*\?\?? [^\n]", 8)
CROSSES = frozenset("✕✖✗✘×●❌⨯")  # noqa: RUF001

PLAIN = (
    # A diagnostic with its place, or a failed test's heading.
    Sign(r"[\d)]:? +(?i:(?:fatal )?error)(?:[:\[]| [A-Z]+\d|  )|error(?:\[[A-Z]+\d+\]| [A-Z]+\d+:)|CMake Error", 10),
    Sign(r"--- FAIL|<<< (?:FAILURE|ERROR)|\[FAIL(?:ED)?\]", 10),
    Sign(rf"{_START} *(?:not ok|FAIL:|ERROR: test|Failure:|Error:\r?$)", 10),
    Sign(rf"{_START}E   |panicked at|panic: |Sanitizer: |undefined reference|Undefined symbols|What went wrong", 10),
    Sign(
        r"[Aa]ssert\w* failed|[Aa]ssertion [`']|Failed (?:assert|test)|Assertion\w*:|failed (?:on|at) line|CONFLICT \(",
        10,
    ),
    Sign(r"[a-z](?:Error|Exception)(?:: |:?\r?$| \[|\) )|Caused by:|Unhandled |Uncaught ", 8),
    Sign(rf"{_W}(?:[Ee]rror|[Ff]atal|[Ff]ail(?:ure|ed)?):[ \t\r\n]|{_START}E: |##\[error\]", 7),
    Sign(rf"{_W}(?:FAILED|FAILURES?|FAIL)(?:{_W}|\.\s)", 7),
    Sign(rf"{_W}(?:ERROR|FATAL|CRITICAL|ERR!|npm error|\[error\]|level=error)(?:{_W}|\.\s)", 5),
    Sign(r"\.go:\d+:\d+: ", 8),
    Sign(r"Segmentation fault|Access violation|core dumped", 7),
    Sign(r"command not found|unbound variable|No rule to make|No space left", 7),
    Sign(rf"{_W}[1-9]\d* (?:tests? )?(?:failing|failures?:)|Failures:\r?$", 8),
    Sign(r"There w(?:as|ere) [1-9]\d* (?:failure|error)", 8),
    Sign(rf"{_W}(?i:[1-9]\d* (?:tests? )?(?:failed|failures?|errors?))\b", 5, looks_back=True),
    # What ran the failing command says only that it failed. That command's last words are just above.
    Sign(r"\] Error \d|(?i:exit(?:ed with)?(?: code| status)?:? [1-9])|failed and exited", 7.5, looks_back=True),
    CROSS,
)
"""Each of these reports a failure, wherever it stands."""

FAINT = (
    Sign(rf"{_START} *\d+\) \w|\.\w+:\d+(?::\d+)?: |Traceback \(most|[Ss]tack trace", 3),
    Sign(rf"{_W}(?i:fail(?:ed|ures?|s)|errors?|aborted|timed out|denied|refused|killed)(?:[ :,!\r\n]|\.\s)", 3),
    Sign(r"(?i:no such file|not found|unable to|could not|couldn't|cannot |can't |out of memory|expected[: ])", 3),
)
"""These are common in healthy output too. They count for little, and only near the end."""
