"""A subscription's login reaches its own vendor's host, with the headers that the agent gave it."""

import base64
import json
from dataclasses import replace

from toolwash_rules.secrets.pack import spell

from ..support.rules import leaks
from ..support.samples import ENV, TOKEN
from . import setups
from .moves import Shell
from .runner import needs_agents

pytestmark = needs_agents
YEAR_2100 = 4_102_444_800


def last_turn(desk, agent):
    (desk.project / "shop.env").write_text(ENV)
    run = desk.run(replace(agent, uses_vendor=True), [Shell("cat shop.env")])
    assert run.status == 0, run.output
    assert "[REDACTED:" in run.model.results[0]
    assert not leaks(TOKEN, json.dumps([request.body for request in run.model.requests]))
    return run.model.turns[-1]


def test_claude_code_with_a_subscription(desk):
    token = spell("sk-ant-oat01-{a95}")
    login = {"accessToken": token, "expiresAt": YEAR_2100 * 1000, "scopes": ["user:inference"]}
    files = {".claude/.credentials.json": json.dumps({"claudeAiOauth": login})}

    turn = last_turn(desk, replace(setups.CLAUDE_ALONE, files=files))

    assert (turn.headers["host"], turn.headers["authorization"]) == ("api.anthropic.com", f"Bearer {token}")
    assert "oauth" in turn.headers["anthropic-beta"]


def test_codex_with_a_chatgpt_login(desk):
    account = {"chatgpt_account_id": "account-7", "chatgpt_plan_type": "plus"}
    parts = ({"alg": "none"}, {"exp": YEAR_2100, "https://api.openai.com/auth": account}, "unsigned")
    token = ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": spell("{a30}"), "account_id": "account-7"}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2100-01-01T00:00:00Z"}
    files = {".codex/config.toml": setups.CODEX_QUIET, ".codex/auth.json": json.dumps(login)}

    turn = last_turn(desk, replace(setups.CODEX, env={}, files=files))

    assert (turn.headers["host"], turn.path) == ("chatgpt.com", "/backend-api/codex/responses")
    assert (turn.headers["authorization"], turn.headers["chatgpt-account-id"]) == (f"Bearer {token}", "account-7")


def test_gemini_cli_with_a_google_login(desk):
    token = spell("ya29.{a60}")
    settings = setups.GEMINI_QUIET | {"security": {"auth": {"selectedType": "oauth-personal"}}}
    login = {"access_token": token, "token_type": "Bearer", "expiry_date": YEAR_2100 * 1000}
    files = {".gemini/settings.json": json.dumps(settings), ".gemini/oauth_creds.json": json.dumps(login)}

    turn = last_turn(desk, replace(setups.GEMINI, env={}, files=files))

    assert (turn.headers["host"], turn.headers["authorization"]) == ("cloudcode-pa.googleapis.com", f"Bearer {token}")
    assert turn.path.startswith("/v1internal:streamGenerateContent")
