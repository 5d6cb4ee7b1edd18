"""Any text around a planted secret, as a result. The first byte picks the API and the tool; `§` marks the place."""

import json

from toolwash.apis import APIS

from .world import SPELLED, TOKEN, cleaner, encoded, request, text_of

_TOOLS = ("bash", "read_file", "lookup", "web_fetch")
_TEXTS = (
    "GITHUB_TOKEN=§\nURL=postgres://app:§@db/shop\n",
    '{"rows": [{"key": "§", "password": 48291736}], "error": null}',
    "     1\tpassword: '§'\r\n     2\t\x1b[1mdone\x1b[0m\r\nExit code 1",
    "error: unit failed\n§\n" + "compiling the next unit\n" * 180,
)


def seeds() -> list[bytes]:
    return [bytes([number]) + _TEXTS[number % 5 % len(_TEXTS)].encode() for number in range(len(SPELLED) * len(_TOOLS))]


def check(data: bytes) -> None:
    tool, spelling = divmod(sum(data[:1]) % (len(SPELLED) * len(_TOOLS)), len(SPELLED))
    api = next(api for api in APIS if api.name == SPELLED[spelling])
    body = encoded(request(api.name, text_of(data[1:]).replace("§", f" {TOKEN} "), _TOOLS[tool]))
    cleaned = cleaner().clean(body, api)
    assert all(finding.rule != "withheld" for finding in cleaned.findings), "a rule raised"
    assert TOKEN not in json.dumps(json.loads(cleaned.body)), "the secret is still there"
    assert cleaner().clean(cleaned.body, api).body == cleaned.body, "cleaning it again changes it"
