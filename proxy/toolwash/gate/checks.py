"""Runs one check. Whatever goes wrong with it, it has failed and says why."""

import contextlib
import inspect
import os
import secrets
import selectors
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..config import Check
from . import processes

_KEPT_BYTES = 2**21
"""Of each end of a command's output."""
_SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True, slots=True, repr=False)
class Failure:
    description: str
    reason: str
    output: str = ""


def describe(check: Check) -> str:
    if check.description.strip():
        return check.description
    if check.command:
        return f"`{check.command}` succeeds"
    return f"{check.file} contains `{check.contains}`" if check.contains else f"{check.file} exists"


def run(check: Check, cancelled: threading.Event, folder: Path | None = None) -> Failure | None:
    """`folder` is the working folder, if not the process's own."""
    deadline, output = time.monotonic() + check.seconds, _Output()

    def is_over() -> bool:
        return cancelled.is_set() or time.monotonic() > deadline

    try:
        reason = _command(check, folder, output, is_over) if check.command else _file(check, folder, is_over)
    except TimeoutError:
        reason = f"It did not finish in {check.seconds:g} seconds, and was stopped."
    except (OSError, ValueError, RuntimeError) as error:
        reason = f"It could not be run: {getattr(error, 'strerror', None) or error}."
    return Failure(describe(check), reason, output.text()) if reason else None


def call(check: Callable[[], object], description: str) -> Failure | None:
    """Only a true value passes, so that a function which forgot its `return` does not."""
    try:
        value = check()
        if inspect.iscoroutine(value):
            value.close()
            return Failure(description, "It could not be run: a check cannot be async.")
        return None if value else Failure(description, f"It returned {value!r}.")
    except Exception as error:
        return Failure(description, f"It raised {type(error).__name__}.", str(error))


class _Output:
    """Both ends of any amount of output. Cuts fall on line ends, so that no secret is left in part."""

    def __init__(self) -> None:
        self._head, self._tail, self._is_cut = bytearray(), bytearray(), False

    def add(self, data: bytes) -> None:
        (self._head if len(self._head) < _KEPT_BYTES else self._tail).extend(data)
        if len(self._tail) > 2 * _KEPT_BYTES:
            del self._tail[:-_KEPT_BYTES]
            self._is_cut = True

    def text(self) -> str:
        if not self._is_cut:
            return (self._head + self._tail).decode("utf-8", "replace")
        head, tail = self._head.rpartition(b"\n")[0], self._tail.partition(b"\n")[2]
        return b"\n".join((head, b"[toolwash: megabytes of output were dropped here]", tail)).decode("utf-8", "replace")


def _command(check: Check, folder: Path | None, output: _Output, is_over: Callable[[], bool]) -> str:
    if is_over():
        raise TimeoutError
    mark = secrets.token_hex(16)
    environment = {name: value for name, value in os.environ.items() if name != "TOOLWASH_KEY"}
    with (
        subprocess.Popen(
            check.command,
            shell=True,
            cwd=folder,
            env=environment | {processes.VARIABLE: mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process,
        selectors.DefaultSelector() as selector,
    ):
        assert process.stdout
        pipe = process.stdout.fileno()
        selector.register(pipe, selectors.EVENT_READ)
        try:
            # The command's end counts, not the pipe's: a child in the background may hold that open.
            while process.poll() is None:
                if is_over():
                    raise TimeoutError
                if selector.select(_SECONDS_BETWEEN_LOOKS):
                    output.add(data := os.read(pipe, 2**16))
                    if not data:
                        with contextlib.suppress(subprocess.TimeoutExpired):
                            process.wait(_SECONDS_BETWEEN_LOOKS)
        except TimeoutError:
            # Only now: a command that ends by itself may have meant to leave a build daemon.
            processes.end_strays(process.pid, mark)
            raise
        finally:
            processes.end_group(process.pid)
        while selector.select(0) and not is_over() and (data := os.read(pipe, 2**16)):
            output.add(data)
    status = process.returncode
    if status < 0:
        return f"It was ended by signal {-status}."
    return f"{'It could not be run: exit' if status in (126, 127) else 'Exit'} code {status}." if status else ""


def _file(check: Check, folder: Path | None, is_over: Callable[[], bool]) -> str:
    path = (folder or Path()) / Path(check.file).expanduser()
    if not path.exists():
        return f"There is no {check.file}."
    if not check.contains:
        return ""
    # Reading a pipe or a device might never end.
    if not path.is_file():
        return f"{check.file} is not a regular file."
    with path.open(encoding="utf-8", errors="replace") as file:
        seen = ""
        while chunk := file.read(2**20):
            if check.contains in (seen := seen[-len(check.contains) :] + chunk):
                return ""
            if is_over():
                raise TimeoutError
    return f"{check.file} does not contain `{check.contains}`."
