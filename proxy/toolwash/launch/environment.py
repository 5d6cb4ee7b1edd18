"""What the child's environment needs besides base URLs."""

import shlex
import ssl
import sys
from os import defpath, pathsep
from pathlib import Path

import certifi

from ..home import home
from .agent import Launch


def prepare(launch: Launch) -> None:
    """The key stays with us, the proxy is reached directly, and `toolwash show` works however we were installed."""
    env = launch.env
    env.pop("TOOLWASH_KEY", None)
    direct = [host.strip() for name in ("NO_PROXY", "no_proxy") for host in env.get(name, "").split(",")]
    if "*" not in direct:
        env["NO_PROXY"] = env["no_proxy"] = ",".join(dict.fromkeys(filter(None, [*direct, "127.0.0.1"])))
    (folder := launch.scratch / "bin").mkdir()
    # Agents filter their shell's environment, so the script carries the folder. -P keeps the project off sys.path.
    words = ["env", f"TOOLWASH_HOME={home()}", sys.executable, "-P", "-m", "toolwash"]
    Path(launch.write("bin/toolwash", f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')).chmod(0o700)
    env["PATH"] = f"{folder}{pathsep}{env.get('PATH', defpath)}"
    # Codex runs login shells, whose PATH Debian's /etc/profile replaces. An exported function outlives that.
    env["BASH_FUNC_toolwash%%"] = f'() {{ {shlex.quote(str(folder / "toolwash"))} "$@"; }}'


def send_through(launch: Launch, proxy_url: str, ca_file: Path) -> None:
    """The child's HTTPS goes through the proxy, and it trusts the proxy's CA besides what it trusted before."""
    env, ours = launch.env, ca_file.read_text()
    env["HTTPS_PROXY"] = env["https_proxy"] = proxy_url
    env["NODE_USE_ENV_PROXY"] = "1"
    if "*" in (env.get("NO_PROXY"), env.get("no_proxy")):
        env["NO_PROXY"] = env["no_proxy"] = "127.0.0.1"
    system = env.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile or certifi.where()
    # Node adds its file to its own roots. For the others, the file takes the roots' place.
    before = {
        "NODE_EXTRA_CA_CERTS": "",
        "SSL_CERT_FILE": system,
        "CODEX_CA_CERTIFICATE": system,
        "REQUESTS_CA_BUNDLE": env.get("CURL_CA_BUNDLE") or certifi.where(),
    } | dict.fromkeys(env.keys() & {"CURL_CA_BUNDLE", "AWS_CA_BUNDLE"}, "")
    for name, default in before.items():
        path = Path(env.get(name) or default)
        trusted = path.read_text(errors="replace") if path.is_file() else ""
        env[name] = launch.write(f"{name.lower()}.pem", f"{trusted}\n{ours}")
