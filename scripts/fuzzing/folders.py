"""Where the fuzzer reads and writes in the checkout."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".fuzz_cache"
RULES_CACHE = ROOT / ".test_cache" / "toolwash"
