import pytest

from toolwash_rules.empty import SUSPICIOUS

from ..support.rules import clean

REMINDER = "\n\n<system-reminder>\nKeep the list current.\n</system-reminder>"


@pytest.mark.parametrize(
    "text",
    ["", " \n\t", "\x1b[0m\n", "None", "null", '""', "(no output)", '{"output": ""}', REMINDER, "(see attached image)"],
)
def test_a_result_that_says_nothing_is_suspicious(text):
    cleaned = clean(text, "restart")
    assert SUSPICIOUS in cleaned.text
    assert ([finding.rule for finding in cleaned.findings], cleaned.is_error) == (["empty"], False)


@pytest.mark.parametrize(
    "text",
    [
        "{'stdout': '', 'stderr': None}",
        "STDOUT:\n\nSTDERR:\n",
        "<stdout></stdout>\n<stderr></stderr>",
        "(mcp__ops__restart completed with no output)",
    ],
)
def test_labels_around_nothing_say_nothing(text):
    assert SUSPICIOUS in clean(text, "restart").text


@pytest.mark.parametrize("text", ["0", "false", "[]", "{}", "ok", "None of them", '{"rows": null}', "No matches found"])
def test_a_short_answer_is_an_answer(text):
    assert clean(text, "lookup").text == text


@pytest.mark.parametrize(
    ("tool", "text", "fields"),
    [
        ("exec_command", "Wall time: 0.1 seconds\nProcess exited with code 1\nOutput:\n", {}),
        ("exec", '{"exit_code":1,"output":""}', {}),
        ("run_shell_command", "<untrusted_context>\nOutput: (empty)\nExit Code: 1\n</untrusted_context>", {}),
        ("Bash", "(Bash completed with no output)", {}),
        ("Bash", "", {}),
        ("shell", "", {"exit_status": 1}),
        ("run_shell", "exit code: 1", {}),
    ],
)
def test_a_search_that_finds_nothing_is_neither_a_crash_nor_suspicious(tool, text, fields):
    cleaned = clean(text, tool, {"command": "rg oldName lib/"}, **fields)
    assert (cleaned.text, cleaned.is_error, cleaned.findings) == (text, False, ())


def test_an_image_is_an_answer_wherever_it_comes():
    assert not clean("", "screenshot", has_media=True).findings
    assert not clean("(see attached image)", "screenshot", media_follows=True).findings


@pytest.mark.parametrize("text", ["", "[]", "Error: ", "Error executing tool restart: "])
def test_an_empty_error_gets_text_and_is_not_called_suspicious(text):
    assert [finding.rule for finding in clean(text, "restart", is_error=True).findings] == ["vague-error"]


def test_many_blank_fields_before_an_answer_do_not_run_away():
    text = "{" + '"text":"" ' * 90 + "7 rows"
    assert clean(text, "lookup").text == text
