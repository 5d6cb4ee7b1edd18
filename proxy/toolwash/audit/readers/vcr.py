"""The interactions of a cassette, as vcrpy and Ruby's VCR write them."""

from email.utils import parsedate_to_datetime

from ...apis.wire import Json, inner, text_at
from ..bodies import Body, header
from ..containers.record import Record
from .items import Exchange, Reader, body_at, headers_of, time_of


class Vcr(Reader):
    name = "VCR cassette"

    def read(self, record: Record) -> list[Exchange] | None:
        request, response = inner(record.value, "request"), inner(record.value, "response")
        url = text_at(request, "uri", "url")
        if not record.group or not (url or {"body", "headers"} & request.keys()):
            return None
        if not url or not response.keys() & {"status", "status_code", "code"}:
            if "uri" in request or not record.text:
                # YAML that is cut anywhere still parses.
                record.damage = "it is cut short: the request or its response is not whole"
            elif not url:
                return None
        try:
            time = time_of(parsedate_to_datetime(header(headers_of(response.get("headers")), "date")).isoformat())
        except ValueError:
            time = ""
        return [Exchange(url, _body(request), _body(response), request, time)]


def _body(side: dict[str, Json]) -> Body | None:
    headers, body = headers_of(side.get("headers")), side.get("body")
    if isinstance(body, dict) and body.keys() & {"string", "base64_string"}:
        return body_at(body, "string", headers) or body_at(body, "base64_string", headers, is_base64=True)
    if isinstance(body, dict) and isinstance(body.get("state"), list) and body["state"]:
        return Body(body["state"], 0, headers)  # a BytesIO
    return body_at(side, "body", headers) or body_at(side, "content", headers)
