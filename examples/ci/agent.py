"""A support agent's tools, and a loop in which a script plays the model."""

from collections.abc import Callable
from typing import Any

ORDERS = {"A-100": "2 mugs, paid, shipped on 3 May"}
CALLS = [("get_order", "A-999"), ("search_orders", "teapot"), ("get_order", "A-100")]


def get_order(number: str) -> tuple[str, bool]:
    """Each tool gives its text, and whether that is an error."""
    try:
        return ORDERS[number], False
    except KeyError:
        return f"There is no order {number}. Find its number with search_orders.", True


def search_orders(word: str) -> tuple[str, bool]:
    """With no match this says nothing, which the baseline accepts for now."""
    return "\n".join(number for number, order in ORDERS.items() if word in order), False


TOOLS: dict[str, Callable[[str], tuple[str, bool]]] = {"get_order": get_order, "search_orders": search_orders}


def converse(calls: list[tuple[str, str]]) -> list[dict[str, Any]]:
    """The messages, in the shape of Anthropic's API."""
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Can I still return my mugs?"}]
    for number, (name, argument) in enumerate(calls):
        text, is_error = TOOLS[name](argument)
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {"query": argument}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": is_error}
        messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return messages
