"""The pytest plugin. pytest loads it in every project that has toolwash installed, so it imports nothing until used."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .audit.inputs import Input

__all__ = ["RunningProxy", "assert_clean"]

File = str | os.PathLike[str]


def assert_clean(
    subject: File | Mapping[str, Any] | Sequence[Any],
    *,
    fail_on: str | None = None,
    baseline: File | None = None,
    config: File | None = None,
) -> None:
    """Fail as `toolwash audit` would. `subject` is a list of messages, a request's body, or a path or glob."""
    __tracebackhide__ = True
    inputs = _inputs(subject)
    del subject  # pytest prints a failing function's arguments
    from .audit import advice, run
    from .audit import baseline as baselines
    from .audit.reports import text
    from .config import Settings, load_settings

    # Without `config`, the user's own settings are left out, so that a test gives the same result for everyone.
    report = run.audit(inputs, load_settings(config) if config else Settings())
    known = baselines.load(Path(baseline)) if baseline else []
    baselines.judge(report, advice.rules_named(fail_on or advice.FAIL_ON), known)
    if report.exit_code:
        raise AssertionError(f"toolwash audit failed\n\n{text.render(report)}")


def _inputs(subject: File | Mapping[str, Any] | Sequence[Any]) -> "list[Input]":
    import json

    from .audit.inputs import Input, expand

    if isinstance(subject, str | os.PathLike):
        return expand([os.fspath(subject)])

    def plain(value: Any) -> object:
        if not hasattr(value, "model_dump"):
            raise TypeError(f"assert_clean takes dicts, lists and SDK objects, not {type(value).__name__}.")
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)

    # One message to a line, so that a finding's line is the number of its message.
    values = [dict(subject)] if isinstance(subject, Mapping) else subject
    return [Input("messages", data="\n".join(json.dumps(value, default=plain) for value in values).encode())]


@dataclass(frozen=True)
class RunningProxy:
    url: str
    """The base URL for Anthropic's and Google's SDKs. OpenAI's takes it with `/v1`."""
    recording: Path
    """What was sent so far, cleaned. Give it to `assert_clean`."""


@pytest.fixture
def toolwash_proxy(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., RunningProxy]]:
    """`toolwash_proxy(upstream, config=None)` starts a proxy on loopback, with its own key, until the test ends."""
    import secrets

    import msgspec

    from toolwash_rules.key import Key

    from .audit.record import Recorder
    from .config import Settings, check_url, load_settings
    from .engine import Engine
    from .server import private_proxy
    from .server.reports import Report, Sent

    def start(upstream: str = "", config: File | None = None) -> RunningProxy:
        settings, folder = load_settings(config) if config else Settings(), tmp_path_factory.mktemp("toolwash")
        if upstream:
            check_url(upstream)
            settings = msgspec.structs.replace(settings, upstream=upstream, upstreams={})
        engine, recorder = Engine(settings, Key(secrets.token_hex(24)), folder), Recorder(folder / "recording.jsonl")
        stack.callback(engine.journal.close)
        stack.callback(recorder.close)

        def record(report: Report) -> None:
            if isinstance(report, Sent):
                recorder.write(report.api, report.path, report.cleaned)

        return RunningProxy(stack.enter_context(private_proxy(engine, [record])), folder / "recording.jsonl")

    with ExitStack() as stack:
        yield start
