"""One module for each model API: where results and calls sit, its stream's events, and the shape of its errors."""

import re
from urllib.parse import unquote

from . import anthropic, bedrock, chat, cohere, gemini, interactions, mistral, ollama, responses, sessions, wire
from .api import Api

# A body at an unknown path goes to the first that recognises it.
APIS: tuple[Api, ...] = (
    *(bedrock.CONVERSE, anthropic.API, interactions.API, responses.API, gemini.API, chat.API),
    *(bedrock.INVOKE, cohere.API, ollama.API, mistral.AGENTS, mistral.CONVERSATIONS),
    *(sessions.ANTHROPIC, sessions.OPENAI),
)


def by_path(target: str) -> Api | None:
    """Servers forgive escapes, doubled slashes and a last slash, so these must not get a request past us."""
    path = re.sub(r"/+", "/", unquote(target.partition("?")[0])).rstrip("/")
    return next((api for api in APIS if api.route.search(path)), None)


def by_shape(body: bytes) -> Api | None:
    """Raises RequestError if the body is not a JSON object."""
    fields = {name: body[start:end] for name, (start, end) in wire.fields(body).items()}
    return next((api for api in APIS if api.recognises(fields)), None)
