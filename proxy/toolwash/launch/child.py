"""Runs the agent as if the shell had: it shares our terminal and process group, and we only wait."""

import os
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence

_FROM_KEYS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)
_PASSED_ON = (*_FROM_KEYS, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def run_child(command: Sequence[str], env: Mapping[str, str]) -> int:
    """Gives the exit status as a shell reports it. Raises OSError if the command cannot start."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if child is None:
            early.append(number)
        # A terminal signals the whole group. A second Ctrl-C would tell most agents to quit.
        elif child.returncode is None and not (number in _FROM_KEYS and _has_terminal()):
            os.kill(child.pid, number)

    # A handler is reset in the child, while a signal that is ignored, as under nohup, stays ignored.
    before = {n: signal.signal(n, pass_on) for n in _PASSED_ON if signal.getsignal(n) is not signal.SIG_IGN}
    try:
        child = subprocess.Popen(command, env=env, close_fds=False)
        for number in early:
            os.kill(child.pid, number)
        while os.WIFSTOPPED(status := _next_status(child.pid)):
            # The shell takes the terminal back only when its own child stops.
            if _has_terminal():
                os.kill(os.getpid(), signal.SIGSTOP)
                os.kill(child.pid, signal.SIGCONT)
        code = child.returncode = os.waitstatus_to_exitcode(status)
        return code if code >= 0 else 128 - code
    finally:
        # People press Ctrl-C until the agent is gone. One too many must not cost the summary or the exit status.
        before.pop(signal.SIGINT, None)
        for number, handler in before.items():
            signal.signal(number, handler)


def _next_status(pid: int) -> int:
    """Waits until the process stops or ends. A signal that lands on another thread would not interrupt `waitpid`."""
    asleep, waker = socket.socketpair()
    with asleep, waker:
        waker.setblocking(False)
        handler, wakeup = signal.signal(signal.SIGCHLD, lambda *_: None), signal.set_wakeup_fd(waker.fileno())
        mask = signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        try:
            while not (changed := os.waitpid(pid, os.WUNTRACED | os.WNOHANG))[0]:
                asleep.recv(256)
            return changed[1]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            signal.set_wakeup_fd(wakeup)
            signal.signal(signal.SIGCHLD, handler)


def _has_terminal() -> bool:
    """Whether our process group is in the foreground of a terminal."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
