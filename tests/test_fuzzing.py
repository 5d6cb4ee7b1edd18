"""The fuzzer's targets on a fixed run of mutations, without atheris."""

import random
from importlib import import_module

import pytest

from fuzzing import TARGETS
from fuzzing.mutations import mutated


@pytest.mark.parametrize("name", TARGETS)
def test_a_targets_promises_hold_on_damaged_input(name):
    """`check` holds the assertions."""
    target, chance = import_module(f"fuzzing.{name}"), random.Random(name)
    seeds = target.seeds()
    for number in range(400):
        data = seeds[number % len(seeds)]
        for _ in range(min(3, number // len(seeds))):
            data = mutated(data, chance)
        target.check(data)
