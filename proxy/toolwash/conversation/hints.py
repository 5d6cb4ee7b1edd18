"""Gives an error the nearest names that the conversation has shown before it. The disk is never consulted."""

from collections.abc import Mapping

from toolwash_rules import hints
from toolwash_rules.result import Result

from .history import Answered, Called, History

_MOST_PATHS = 20_000


def hinted(raw: Result, called: Called | None, history: History) -> Result:
    """The result with a hint waiting among its notices, if anything is near. Only cleaned text is drawn on."""
    error = hints.error_text(raw) if called else ""
    if not called or not error:
        return raw
    name, declared = called.call.name, history.declared.get(called.call.name)
    hint = hints.tool_hint(error, name, history.declared)
    if not hint and declared and isinstance(called.fields, Mapping) and (raw.is_error or len(error) < 1000):
        hint = hints.argument_hint(error, called.fields, declared.arguments, declared.required or ())
    if not hint and (wanted := hints.missing_path(error, called.tool, called.fields)):
        hint = hints.path_hint(wanted, _existing(history))
    noted = raw.noting(hint) if hint else raw
    return raw if noted is raw else noted.finding("hint", "named the nearest things that exist")


def _existing(history: History) -> set[str]:
    """The latest word on a path counts: one that was listed and then not found is gone."""
    exists: dict[str, bool] = {}
    for step in reversed(history.steps):
        if isinstance(step, Answered) and step.called and len(exists) < _MOST_PATHS:
            tool = step.called.tool
            if missing := hints.missing_path(hints.error_text(step.cleaned), tool, step.called.fields):
                exists.setdefault(missing, False)
            elif not step.cleaned.is_error:
                for path in hints.shown_paths(step.cleaned.text, tool):
                    exists.setdefault(path, True)
    return {path for path, is_there in exists.items() if is_there}
