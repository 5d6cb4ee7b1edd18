import copy
import json
import subprocess
import sys

import pytest

from toolwash import RequestError, SetupError, Washer

from ..support.samples import ENV, LOG, TOKEN, TRACEBACK
from ..support.wires import Use, every_wire


def test_wash_text():
    washer = Washer()
    crash = washer.wash_text(TRACEBACK, "lookup")
    assert crash.is_error and str(crash).startswith("KeyError") and crash.findings[0].rule == "traceback"
    assert len(washer.wash_text(LOG, "bash").text) <= 4000
    assert washer.wash_text(LOG, "bash", arguments={"command": "cat build.log"}).text == LOG
    with pytest.raises(TypeError, match="decode"):
        washer.wash_text(b"bytes")


@every_wire
def test_wash_request_gives_back_the_type_that_it_got(wire):
    washer, request = Washer(), wire.request([Use("bash", {}, ENV)])
    given = copy.deepcopy(request)
    washed = washer.wash_request(given)
    assert given == request and TOKEN not in str(washed.body) and len(washed.findings) == 2
    assert json.loads(washer.wash_request(json.dumps(request), wire.name).body) == washed.body
    assert json.loads(washer.wash_request(json.dumps(request).encode(), wire.path).body) == washed.body


@pytest.mark.parametrize(
    ("body", "api"),
    [("{", None), ({"a": 1}, None), ({"messages": []}, "nobody"), ({"messages": {1}}, None), ([1], None)],
)
def test_a_request_that_cannot_be_read_raises(body, api):
    with pytest.raises(RequestError):
        Washer().wash_request(body, api)


def test_settings_and_key_can_be_given(tmp_path):
    (tmp_path / "own.toml").write_text("[limits]\nresult = 1000")
    assert len(Washer(tmp_path / "own.toml").wash_text(LOG).text) <= 1000
    assert (
        Washer(key="a").wash_text(TOKEN).text == Washer(key="a").wash_text(TOKEN).text != Washer().wash_text(TOKEN).text
    )
    with pytest.raises(SetupError, match=r"missing\.toml"):
        Washer(tmp_path / "missing.toml")


def test_it_does_not_import_mitmproxy():
    program = "import sys; from toolwash import Washer; Washer().wash_text('x'); sys.exit('mitmproxy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
