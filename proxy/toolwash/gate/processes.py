"""Ends what a check's command has started."""

import contextlib
import os
import signal
from collections.abc import Iterator
from pathlib import Path

VARIABLE = "TOOLWASH_CHECK"
"""Has a value of its own in each command's environment, which the command's descendants inherit."""
_MOST_SWEEPS = 10


def end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def end_strays(leader: int, mark: str) -> None:
    """Those that left the group, as under `timeout` or `setsid`. They are found only where there is a /proc."""
    for _ in range(_MOST_SWEEPS):
        if not (strays := list(_strays(leader, mark))):
            return
        for pid in strays:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)


def _strays(leader: int, mark: str) -> Iterator[int]:
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, _, _, session = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:4]
            if state != b"Z" and (int(session) == leader or mark.encode() in (folder / "environ").read_bytes()):
                yield int(folder.name)
