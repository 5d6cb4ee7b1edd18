"""Request bodies in JSON: bare, or in a log's or a batch's record beside their path and headers."""

from ...apis.wire import Json, inner, text_at
from ..bodies import Body
from ..containers.record import Record
from .items import Exchange, Reader, body_at, headers_of, time_of

_HISTORIES = ("messages", "input", "contents")


class Requests(Reader):
    name = "request bodies"

    def read(self, record: Record) -> list[Exchange] | None:
        value = record.value
        time = time_of(value.get("timestamp") or value.get("time"))
        reply = body_at(inner(value, "response"), "body", {}) or body_at(value, "response", {})
        for holder in (value, inner(value, "request")):
            url = text_at(holder, "path", "url")
            if _is_request(holder.get("body")) or (url and holder.keys() & {"method", "body"}):
                sent = {key: holder[key] for key in ("path", "url", "headers") if key in holder}
                body = body_at(holder, "body", headers_of(holder.get("headers")))
                return [Exchange(url, body, reply, sent, time, is_frame=holder.get("method") == "WS")]
        if key := next((key for key in ("request", "params") if _is_request(value.get(key))), None):
            return [Exchange(request=Body(value, key), response=reply, time=time)]
        return [Exchange(request=Body(vars(record), "value"), time=time)] if _is_request(value) else None


def _is_request(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    history = next((value[key] for key in _HISTORIES if key in value), None)
    if isinstance(history, list):
        keys = {"role", "parts", "call_id"}
        return "model" in value or any(isinstance(item, dict) and item.keys() & keys for item in history)
    return history is not None and "model" in value
