"""Asks an address whether toolwash listens there."""

import http.client
import json
import re
from contextlib import closing
from urllib.parse import urlsplit


def version_at(url: str) -> str | None:
    """The version of the toolwash at the URL's host and port; "" if something else answers, None if nothing does."""
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(kind(parts.hostname or "", parts.port, timeout=3)) as connection:
            connection.request("GET", "/_toolwash/health")
            health = json.loads(connection.getresponse().read(10_000))
    except OSError:
        return None
    except (http.client.HTTPException, ValueError):
        return ""
    version = str(health.get("version")) if isinstance(health, dict) and health.get("status") == "ok" else ""
    return version if re.fullmatch(r"\d[\w.+]{0,40}", version) else ""


def shown(url: str) -> str:
    """Only the scheme, host and port: the rest may hold a credential."""
    found = re.match(r"(\w+://)(?:[^/?#]*@)?([\w.:\[\]-]*)", url)
    return found[1] + found[2] if found else "something that is no URL"
