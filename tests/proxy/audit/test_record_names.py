import json

from toolwash.apis import chat
from toolwash.audit.record import Recorder

from ...support.proxies import engine
from ...support.wires import CHAT, Use


def test_a_value_that_the_settings_name_is_hidden_in_a_tools_name_too(tmp_path, monkeypatch):
    monkeypatch.setenv("TENANT", "northwind_traders")
    body = json.dumps(CHAT.request([Use("query_northwind_traders", {}, "ok")])).encode()
    recorder = Recorder(tmp_path / "traffic")
    recorder.write(chat.API, CHAT.path, engine(secrets={"env": ["TENANT"]}).clean(body, chat.API))
    recorder.close()
    recorded = (tmp_path / "traffic").read_text()
    assert "query_[REDACTED:" in recorded and "northwind" not in recorded
