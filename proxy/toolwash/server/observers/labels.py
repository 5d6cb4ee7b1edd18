"""Names from requests, made fit for a terminal, a metric or the journal."""

import re
from functools import lru_cache

# What a User-Agent holds, and the name that it is counted under. A client cannot add to these.
_AGENTS = {
    "claude-cli": "claude-code",
    "claude-code": "claude-code",
    "codex": "codex",
    "geminicli": "gemini-cli",
    "opencode": "opencode",
    "agents/python": "openai-agents",
    "pydantic-ai": "pydantic-ai",
    "langchain": "langchain",
    "litellm": "litellm",
    "anthropic": "anthropic-sdk",
    "openai": "openai-sdk",
    "google-genai": "google-genai",
    "boto": "aws-sdk",
    "ollama": "ollama-sdk",
    "cohere": "cohere-sdk",
    "mistral": "mistral-sdk",
}
_UNSAFE = re.compile(r"[^\w./:@… -]", re.ASCII)
_RANDOM = re.compile(r"(?=[A-Za-z_-]{0,40}\d|[\w-]{0,40}[a-z][A-Z]{2})[A-Za-z0-9_-]{16,}")


def agent_of(user_agent: str) -> str:
    lowered = user_agent[:300].lower()
    return next((name for sign, name in _AGENTS.items() if sign in lowered), "other")


@lru_cache(maxsize=1024)
def _label(text: str) -> str:
    pieces = _UNSAFE.sub("?", text).split("__")
    return "__".join(_RANDOM.sub("…", piece) for piece in pieces)[:80]


def label(text: str) -> str:
    """A tool's name or a path. A long run of letters and digits might be a credential."""
    return _label(text[:200])
