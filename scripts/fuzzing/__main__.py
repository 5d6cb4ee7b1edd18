"""Runs the targets under atheris. libFuzzer ends its process, so each target gets one of its own."""

import argparse
import random
import subprocess
import sys
from importlib import import_module

from . import TARGETS
from .folders import CACHE
from .mutations import mutated

_LONGEST_INPUT = 8192
_SECONDS_FOR_ONE_INPUT = 20


def fuzz(name: str, seconds: int) -> None:
    atheris = import_module("atheris")
    with atheris.instrument_imports(include=["toolwash", "toolwash_rules"]):
        target = import_module(f"{__package__}.{name}")
    corpus = CACHE / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        target.check(seed)  # loading the rules must not count against an input's time
        (corpus / f"seed-{number}").write_bytes(seed)

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        return bytes(atheris.Mutate(data, most)) if seed % 3 == 0 else mutated(data, random.Random(seed))[:most]

    options = [f"-max_total_time={seconds}", f"-max_len={_LONGEST_INPUT}", f"-timeout={_SECONDS_FOR_ONE_INPUT}"]
    options += [f"-artifact_prefix={corpus}-", "-verbosity=0", "-print_funcs=0", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *options], target.check, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/fuzz",
        description="Fuzzes toolwash's own parsers.",
        epilog="Inputs are kept in .fuzz_cache/. One that fails is saved there as TARGET-crash-HASH.",
    )
    parser.add_argument("target", nargs="?", default="all", choices=["all", *TARGETS])
    parser.add_argument("seconds", nargs="?", default=60, type=int, help="for each target (default: 60)")
    parser.add_argument("--replay", type=argparse.FileType("rb"), metavar="FILE", help="check one saved input")
    given = parser.parse_args()
    if given.seconds < 1 or (given.replay and given.target == "all"):
        parser.error("give at least 1 second, and with --replay the input's target")
    if given.replay:
        import_module(f"{__package__}.{given.target}").check(given.replay.read())
    elif given.target != "all":
        fuzz(given.target, given.seconds)
    else:
        command = [sys.executable, "-m", "fuzzing"]
        failed = [name for name in TARGETS if subprocess.call([*command, name, str(given.seconds)])]
        print(f"Failed: {', '.join(failed)}." if failed else "No target failed.")
        return int(bool(failed))
    return 0


sys.exit(main())
