"""Runs a real agent through `toolwash run`, with a scratch home, in a network namespace that has only loopback."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from ..support.proxies import COMMAND
from ..support.rules import CACHE
from .model import Model

FOLDER = os.environ.get("TOOLWASH_TEST_AGENTS", "")
needs_agents = pytest.mark.skipif(not FOLDER, reason="TOOLWASH_TEST_AGENTS names no folder of agents")
PORT = 8900
MODEL_URL = f"http://127.0.0.1:{PORT}"


@dataclass(frozen=True)
class Agent:
    """An agent as a user has set it up. `files` lie in the home folder, and `options` are those of `toolwash run`."""

    command: list
    env: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    options: tuple = ()
    uses_vendor: bool = False
    """It has no base URL. The model plays a company's HTTPS proxy, and so gets what is sent to the vendor."""


@dataclass
class Run:
    model: Model
    status: int
    output: str


class Desk:
    """A user's home and a project."""

    def __init__(self, folder):
        self.folder, self.home, self.project = folder, folder / "user", folder / "shop"
        for path in (self.home, self.project, folder / "tmp"):
            path.mkdir()
        subprocess.run(["git", "init", "-q", self.project], check=True)

    def run(self, agent, moves, *options, prompt="Check the project."):
        model = self.model = Model(moves, self.project)
        for name, text in agent.files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
        words = [*COMMAND, "run", *agent.options, *options, "--", *agent.command, prompt]
        log, (ours, theirs) = self.folder / "output", socket.socketpair()
        with ours, theirs, log.open("wb") as output:
            inside = [sys.executable, "-P", Path(__file__).with_name("inside.py"), theirs.fileno(), PORT]
            process = subprocess.Popen(
                [shutil.which("unshare"), "-rn" if os.getuid() else "-n", *map(str, [*inside, *words])],
                cwd=self.project,
                env=self._env(agent, model),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            theirs.close()
            try:
                descriptors = socket.recv_fds(ours, 1, 1)[1]
                assert descriptors, f"No network namespace could be made: {log.read_text()}"
                with (
                    model.serving(socket.socket(fileno=descriptors[0])),
                    contextlib.suppress(subprocess.TimeoutExpired),
                ):
                    process.wait(240)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return Run(model, process.wait(), log.read_text())

    def _env(self, agent, model):
        folder = Path(FOLDER).absolute()
        node = Path(shutil.which("node", path=f"{folder}/node/bin:{os.environ['PATH']}")).parent
        env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.folder / "tmp"),
            "PATH": f"{folder}/npm/node_modules/.bin:{node}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "OUTER_NETWORK": os.readlink("/proc/self/ns/net"),
        }
        # Compiling the rules again for each run would take seconds.
        CACHE.mkdir(parents=True, exist_ok=True)
        if not (cache := self.home / ".cache" / "toolwash").exists():
            cache.parent.mkdir(exist_ok=True)
            cache.symlink_to(CACHE)
        if agent.uses_vendor:
            model.ca.cert_pem.write_to_path(ca := str(self.folder / "company.pem"))
            env |= {"HTTPS_PROXY": MODEL_URL, "SSL_CERT_FILE": ca, "NODE_EXTRA_CA_CERTS": ca}
        return env | agent.env
