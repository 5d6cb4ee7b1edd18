"""The values that pass between rules."""

from dataclasses import dataclass, replace
from typing import Literal

Role = Literal["shell", "edit", "read", "fetch", "other"]
RuleName = Literal[
    "secret", "traceback", "oversize", "empty", "unflagged-error", "vague-error", "hint", "paths", "withheld"
]


@dataclass(frozen=True, slots=True)
class Tool:
    """What is known of the call that a result answers."""

    name: str = ""
    role: Role = "other"
    """The role of the result: a shell that only prints files has `read` here."""
    is_shell: bool = False
    subject: str = ""
    """The command that was run, or the path that was opened."""
    paths: tuple[str, ...] = ()
    """The files and folders whose content the result shows."""
    folder: str = ""
    """Where the call ran, if it says so. Relative paths in the result start here."""
    searches: bool = False
    """It looks through folders, so its result names the files."""
    runs_code: bool = False
    shows_logs: bool = False
    is_extension: bool = False
    """An MCP tool or a skill, whose output is useless in part."""
    reports_failures: bool = False
    """The tool always says when it fails, so its silence means success."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that a rule found. It never holds a secret."""

    rule: RuleName
    message: str
    tool: str = ""
    kind: str = ""
    """For a secret, its kind (`github-token`); for a traceback, its language."""
    name: str = ""
    """For a secret, the variable or key that held it."""
    line: int = 0
    """The line of the result, from 1; 0 if the finding concerns all of it."""
    ref: str = ""
    """What `toolwash show` takes to print the full text."""


@dataclass(frozen=True, slots=True, repr=False)
class Hidden:
    """A value that a placeholder stands for. It lives in memory only, and has no repr that could print it."""

    placeholder: str
    value: str
    source: str = ""
    """The file that it was read from, if the call or the result tells."""


@dataclass(frozen=True, slots=True)
class Kept:
    """A full text, with its secrets hidden, for the journal."""

    ref: str
    text: str


@dataclass(frozen=True, slots=True)
class Result:
    """A tool result. Rules keep the number of parts: one that has been dropped is left empty."""

    parts: tuple[str, ...]
    tool: Tool = Tool()
    is_error: bool = False
    exit_status: int | None = None
    """The exit status that the API or the agent's wrapper gives."""
    has_media: bool = False
    media_follows: bool = False
    """The next message holds an image, as it must for APIs whose results take none."""
    wrappers: tuple[tuple[str, str], ...] = ()
    """What the agent put before and after each part, while the rules work on what is between."""
    crashed: bool = False
    notices: tuple[str, ...] = ()
    """Notices that are still to be attached. They wait here so that no later rule cuts them."""
    findings: tuple[Finding, ...] = ()
    hidden: tuple[Hidden, ...] = ()
    kept: tuple[Kept, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if part)

    @property
    def wrapping(self) -> str:
        return "".join(before + after for before, after in self.wrappers)

    def noting(self, notice: str) -> "Result":
        """This result with one more notice, unless it holds that one word for word."""
        if notice in self.notices or notice in self.wrapping or any(notice in part for part in self.parts):
            return self
        return replace(self, notices=(*self.notices, notice))

    def finding(self, rule: RuleName, message: str, *, kind: str = "", ref: str = "") -> "Result":
        return replace(self, findings=(*self.findings, Finding(rule, message, self.tool.name, kind, ref=ref)))

    def keeping(self, kept: Kept) -> "Result":
        return self if kept in self.kept else replace(self, kept=(*self.kept, kept))
