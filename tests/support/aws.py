"""Made-up AWS credentials, and a check of SigV4 that does not use botocore."""

import hashlib
import hmac
import os
import re
from urllib.parse import quote

from toolwash_rules.secrets.pack import spell

KEY_ID, SECRET, SESSION = spell("ASIA{a16}", 1), spell("{a40}", 1), spell("{a60}", 1)


def isolate(monkeypatch, *, has_credentials=True):
    """Nothing of this machine's is found, and no metadata service is asked."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    if has_credentials:
        for name, value in {"ACCESS_KEY_ID": KEY_ID, "SECRET_ACCESS_KEY": SECRET, "SESSION_TOKEN": SESSION}.items():
            monkeypatch.setenv(f"AWS_{name}", value)


def verified_scope(received):
    """The region and service of a request that is rightly signed with the credentials above."""
    key_id, scope, names, signature = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
        received.headers["authorization"],
    ).groups()
    path, _, query = received.path.partition("?")
    headers = "".join(f"{name}:{received.headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join(["POST", quote(path), query, headers, names, hashlib.sha256(received.body).hexdigest()])
    lines = ["AWS4-HMAC-SHA256", received.headers["x-amz-date"], scope, hashlib.sha256(canonical.encode()).hexdigest()]
    key = f"AWS4{SECRET}".encode()
    for text in [*scope.split("/"), "\n".join(lines)]:
        key = hmac.digest(key, text.encode(), "sha256")
    assert (key_id, signature, received.headers["x-amz-security-token"]) == (KEY_ID, key.hex(), SESSION)
    assert "host" in names.split(";")
    return tuple(scope.split("/")[1:3])
