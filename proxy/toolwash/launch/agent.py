"""What `run` and `doctor` need to know of an agent: which base URLs it would use, and how to give it others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Scope = Literal["user", "project", "managed"]
ENVIRONMENT = "the environment"


@dataclass(frozen=True, slots=True, repr=False)
class Base:
    """A base URL that the agent would use without toolwash."""

    name: str
    """The variable or setting that holds it."""
    url: str = ""
    """Empty if the agent would go to its vendor."""
    source: str = ""
    scope: Scope = "user"
    suffix: str = ""
    """What the agent expects after the proxy's address, where `url` does not tell."""


@dataclass(slots=True, repr=False)
class Launch:
    """A command that is about to start."""

    program: list[str]
    arguments: list[str]
    env: dict[str, str]
    cwd: Path
    scratch: Path
    """A private folder that lasts as long as the command."""
    forwards: bool = False
    has_upstream: bool = False
    """The settings or --upstream name one, so requests may not go to the vendor."""
    warnings: list[str] = field(default_factory=list)

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())

    def folder(self, variable: str, default: str) -> Path:
        """The folder that a variable names, else one in the user's home."""
        return Path(self.env.get(variable) or self.home / default)

    def project_folders(self, start: Path | None = None) -> list[Path]:
        """From the working folder up to its repository's root, or to just below the user's home."""
        folders = []
        for folder in (start := start or self.cwd, *start.parents):
            if folder == self.home:
                break
            folders.append(folder)
            if (folder / ".git").exists():
                break
        return folders

    def options(self, *names: str) -> list[tuple[slice, str]]:
        """Each use of an option that takes a value: its words among the arguments, and the value."""
        found, words = [], self.flags
        for index, word in enumerate(words):
            name, equals, value = word.partition("=")
            if word in names and index + 1 < len(words):
                found.append((slice(index, index + 2), words[index + 1]))
            elif equals and name in names:
                found.append((slice(index, index + 1), value))
            elif len(word) > 2 and word[:2] in names:
                found.append((slice(index, index + 1), word[2:]))
        return found

    def option(self, *names: str) -> str:
        return next((value for _, value in reversed(self.options(*names))), "")

    @property
    def flags(self) -> list[str]:
        """The arguments before any `--`."""
        return self.arguments[: self.arguments.index("--")] if "--" in self.arguments else self.arguments

    def write(self, name: str, text: str) -> str:
        path = self.scratch / name
        path.touch(0o600)
        path.write_text(text, encoding="utf-8")
        return str(path)


def set_variables(launch: Launch, urls: Mapping[str, str]) -> None:
    launch.env |= urls


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    program: str
    package: str
    bases: Callable[[Launch], list[Base]]
    """Raises SetupError if the agent is set up to go where no base URL reaches."""
    point: Callable[[Launch, Mapping[str, str]], None] = set_variables
    """Changes the launch so that each base, by name, has the given URL."""
