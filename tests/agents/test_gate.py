"""Each real agent is sent back by the gate, and only where it works on the user's task."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from . import replies, setups
from .moves import Call, Say, Shell
from .runner import MODEL_URL, needs_agents
from .test_work import without_cache_markers

pytestmark = needs_agents
COUNTING = "--check", "echo >> ../runs"


def with_words(agent, *words):
    return replace(agent, command=[agent.command[0], *words])


def runs(desk):
    return len(file.read_text()) if (file := desk.folder / "runs").exists() else 0


def wording(value):
    """Codex drops and adds fields of a reply's item that only the API reads."""
    unread = ("id", "status", "annotations", "internal_chat_message_metadata_passthrough")
    if isinstance(value, dict):
        return {key: wording(inner) for key, inner in value.items() if key not in unread}
    return [*map(wording, value)] if isinstance(value, list) else value


@pytest.mark.parametrize("name", setups.AGENTS)
def test_a_model_that_claims_three_changes_of_two_is_sent_back_and_finishes(desk, name):
    moves = [Shell("touch one two"), Say("All three are made."), Shell("touch three"), Say("Now they are.")]

    run = desk.run(setups.AGENTS[name], moves, "--check", "ls one two", "--check", "ls three")

    assert run.status == 0, run.output
    assert (desk.project / "three").exists()
    assert "All checks passed, after 1 failed round." in run.output
    _, _, continued, later = (wording(without_cache_markers(turn.history)) for turn in run.model.turns)
    assert "These are not done yet:\\n\\n- `ls three` succeeds" in json.dumps(continued[-1])
    assert later[: len(continued)] == continued
    assert "toolwash-gate" not in json.dumps(later)


RESUMED = {
    "claude": (setups.CLAUDE, ["--continue", *setups.CLAUDE.command[1:]]),
    "codex": (setups.CODEX, [*setups.CODEX.command[1:], "resume", "--last"]),
    "gemini": (setups.GEMINI, ["--resume", "latest", *setups.GEMINI.command[1:]]),
    "opencode": (setups.OPENCODE, [*setups.OPENCODE.command[1:], "--continue"]),
}


@pytest.mark.parametrize("name", RESUMED)
def test_an_unverified_reply_is_marked_and_a_resumed_session_has_what_the_model_saw(desk, name):
    agent, words = RESUMED[name]

    run = desk.run(agent, [Say("All is made."), Say("That is not my task.")], "--check", "false")
    later = desk.run(with_words(agent, *words), [], prompt="Thanks.")

    assert "This reply is unverified" in run.output
    assert "UNVERIFIED: these checks failed at the end: `false` succeeds." in run.output
    history = [json.dumps(message) for message in later.model.turns[-1].history]
    at = [next(n for n, one in enumerate(history) if text in one) for text in ("All is", "not done yet", "not my task")]
    assert at == [at[0], at[0] + 1, at[0] + 2] and '"role": "user"' in history[at[1]]
    assert "toolwash-gate" not in "".join(history)


_TASK = {"description": "Look", "prompt": "Look around."}
SUB_AGENTS = {
    "claude": (
        setups.CLAUDE,
        [Call("Agent", _TASK | {"subagent_type": "general-purpose", "run_in_background": False})],
    ),
    "codex": (setups.CODEX, [Call("collaboration.spawn_agent", {"task_name": "look", "message": "Look around."})]),
    "gemini": (setups.GEMINI, [Call("invoke_agent", {"agent_name": "generalist", "prompt": "Look around."})]),
    "opencode": (setups.OPENCODE, [Call("task", _TASK | {"subagent_type": "general"})]),
}


@pytest.mark.parametrize("name", SUB_AGENTS)
def test_a_sub_agent_is_not_gated(desk, name):
    agent, moves = SUB_AGENTS[name]
    # Codex's sub-agent runs beside its parent, which must not end first.
    wait = [Call("collaboration.wait_agent", {"timeout_ms": 60_000})] * (name == "codex")

    def by_turn(results):
        return Say("Seen.") if "x-openai-subagent" in desk.model.turns[-1].headers or not wait else wait.pop()

    run = desk.run(agent, [*moves, by_turn, by_turn], *COUNTING)

    assert run.status == 0, run.output
    assert len(run.model.turns) >= 3 and runs(desk) == 1


def test_claude_codes_compaction_is_not_gated(desk):
    desk.run(setups.CLAUDE, [Shell("ls")])

    run = desk.run(with_words(setups.CLAUDE, "--continue", "-p"), [], *COUNTING, prompt="/compact")

    assert run.model.turns and runs(desk) == 0


def test_codexs_compaction_is_not_gated(desk):
    agent = with_words(setups.CODEX, *setups.CODEX.command[1:], "-c", "model_auto_compact_token_limit=50")

    run = desk.run(agent, [Shell("ls")], *COUNTING)

    assert "context compacted" in run.output and runs(desk) == 1


def test_gemini_clis_compaction_is_not_gated(desk):
    desk.run(setups.GEMINI, [Shell("seq 300"), Shell("pwd")])
    settings = json.dumps(setups.GEMINI_QUIET | {"model": {"compressionThreshold": 0.00001}})
    agent = replace(setups.GEMINI, files=setups.GEMINI.files | {".gemini/settings.json": settings})

    run = desk.run(with_words(agent, *RESUMED["gemini"][1]), [Shell("ls")], *COUNTING)

    assert any("state_snapshot" in json.dumps(request.history) for request in run.model.requests)
    assert runs(desk) == 1


def test_opencodes_compaction_is_not_gated_and_the_stop_after_it_is(desk, monkeypatch):
    def full_after_a_call(body, number, move):
        whole, stream = replies.anthropic(body, number, move)
        whole["usage"]["input_tokens"] += 2_000_000 * isinstance(move, Call)
        return whole, stream

    monkeypatch.setitem(replies.BY_PATH_END, "/messages", full_after_a_call)

    run = desk.run(setups.OPENCODE, [Shell("ls")], *COUNTING)

    assert any("<conversation>" in json.dumps(request.history) for request in run.model.requests)
    assert runs(desk) == 1


PLANNING = {
    "claude": ["--permission-mode", "plan", "-p"],
    "gemini": ["--skip-trust", "--approval-mode", "plan", "-p"],
    "opencode": [*setups.OPENCODE.command[1:], "--agent", "plan"],
}


@pytest.mark.parametrize("name", PLANNING)
def test_plan_mode_is_not_gated_and_the_work_after_it_is(desk, name):
    agent, words = RESUMED[name]

    run = desk.run(with_words(agent, *PLANNING[name]), [], *COUNTING)
    assert run.status == 0 and run.model.requests and runs(desk) == 0
    assert "the checks gave no verdict" in run.output

    desk.run(with_words(agent, *words, *["--agent", "build"] * (name == "opencode")), [Shell("ls")], *COUNTING)
    assert runs(desk) == 1


def test_codexs_plan_mode_is_not_gated_and_the_work_after_it_is(desk):
    command = [sys.executable, "-P", Path(__file__).with_name("codex_plan.py")]
    agent = replace(setups.CODEX, command=command, env=setups.CODEX.env | {"MODES": "plan default"})

    run = desk.run(agent, [Say("A plan."), Shell("ls")], "--upstream", MODEL_URL, *COUNTING)

    assert len(run.model.turns) == 3 and runs(desk) == 1
