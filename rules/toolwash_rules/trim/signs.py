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
STATUS_FIELD = Sign(r"(?i:exit_?(?:code|status)|return_?code)(?:\\*[\"']: ?|[=>])-?\d", 0)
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
    Sign(r"due to (?:previous|compilation) errors|compilation (?:aborted|terminated)", 6, looks_back=True),
    # Perl's `die` gives only the author's words and the place.
    Sign(r" at [^\s]+ line \d+\.\r?$", 5),
    # A log's level, as a field, as syslog and Java spell it, or as glog's one letter.
    Sign(r"(?i:(?:level(?:name)?|lvl|severity)\"?[:=] ?\"?(?:err|fatal|crit|panic|emerg))|\"level\": ?[56]0\b", 5),
    Sign(rf"{_W}(?:SEVERE|CRIT|PANIC|EMERG|ERRO?|FTL){_W}|\[(?:emerg|crit|alert|fatal)\]", 5),
    Sign(rf"{_START}[EF]\d\d\d\d \d\d:", 5),
    # A linter's or a database's code.
    Sign(r"\w:\d+(?::\d+)?:? (?:[A-Z][A-Z]?[A-Z]?\d\d\d+:?|[CEF]:) \w|\b(?:ORA|PLS)-\d+: |\bERR_[A-Z_]+", 6),
    # What the system says when a call fails or a process is ended.
    Sign(
        r"No such file or directory|[Pp]ermission denied|[Cc]onnection refused|[Aa]ddress already in use|quota exceeded"
        r"|Read-only file system|Too many open files|Operation not permitted|\d: \S+: not found\r?$",
        5,
    ),
    Sign(
        rf"{_START}(?:Killed|Aborted|Bus error|Illegal instruction)\b|OOMKilled|(?i:out of memory)|terminate called"
        r"|double free|DATA RACE|= Invalid (?:read|write|free)|multiple definition of|CrashLoopBackOff",
        7,
    ),
    # A program's complaint that opens its line, or follows the program's name.
    Sign(
        rf"(?:{_START}|^[\w./+-]+: )(?:[Ee]rror |Exception: |[Ff]ailed to |[Cc]an(?:not|'t) |[Cc]ould(?: not|n't) "
        r"|[Uu]nable to |[Ss]yntax error)|^e: |^! [A-Z]|\[rejected\]",
        5,
    ),
    Sign(r"[\w.:]\s?\*\*\* ?(?:[A-Z][a-z]|missing)|^\*\*\* \w|(?i:\b(?:build|compilation|command|job|step) failed)", 5),
    CROSS,
)
"""Each of these reports a failure."""

FAINT = (
    Sign(rf"{_START} *\d+\) \w|\.\w+:\d+(?::\d+)?: |Traceback \(most|[Ss]tack trace", 3),
    Sign(
        rf"{_W}(?i:fail(?:ed|ures?|s)|errors?|aborted|timed out|denied|refused|killed|crashed|rejected|forbidden"
        r"|invalid|unauthorized|unreachable|exceeded|mismatch|corrupt(?:ed)?|exception|fatal|deadlock|overflow"
        r"|fehler|erreur|errore)(?:[ :,!)\r\n]|\.\s)",
        3,
    ),
    Sign(
        r"(?i:no such |not found|unable to|could not|couldn't|cannot |can't |expected[: ]|would reformat"
        r"| un(?:known|defined|resolved|supported) | not (?:met|reached|allowed|supported)\b|missing required"
        r"|(?:does|did) not (?:exist|match))",
        3,
    ),
)
"""These are common in healthy output too, and count for little."""
