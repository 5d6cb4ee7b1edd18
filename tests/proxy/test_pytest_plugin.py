from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from toolwash.pytest_plugin import assert_clean

from ..support.samples import TOKEN
from .audit import files


@dataclass
class ToolReturnPart:
    content: str
    tool_name: str = "lookup"
    part_kind: str = "tool-return"


@dataclass
class ModelRequest:
    parts: list[ToolReturnPart]
    timestamp: datetime = datetime(2026, 3, 1, tzinfo=UTC)
    kind: str = "request"


def test_messages_may_be_dataclasses_as_pydantic_ais_are():
    assert_clean([ModelRequest([ToolReturnPart("paid")])])
    with pytest.raises(AssertionError, match="github-token") as failure:
        assert_clean([ModelRequest([ToolReturnPart(TOKEN)])])
    assert TOKEN not in str(failure.value)


def test_paths_and_rules_may_be_lists(tmp_path):
    paths = [files.written(tmp_path, files.har([use]), use.name) for use in files.USES[2:]]
    assert_clean(paths, fail_on=["secret", "traceback"])
    with pytest.raises(AssertionError, match=r"2 findings \(1 failing\) in 2 files"):
        assert_clean(paths, fail_on=["secret", "empty"])
