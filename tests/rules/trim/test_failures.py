"""The cause of a failure stays, with its explanation."""

import pytest

from benchmarks.causes import measure
from tests.support.rules import clean

from .test_text import steps


def buried(text, prefix=""):
    return clean("".join(prefix + line for line in f"{steps(900)}{text}\n{steps(900)}".splitlines(True))).text


@pytest.mark.parametrize("prefix", ["", "2025-03-04T10:20:30.1234567Z ", "web-1  | ", "[10:20:30] "])
@pytest.mark.parametrize(
    "heading", ["  ✕ totals", "  ● cart totals", "✗ totals", "❌ 合計", "not ok 3", "E   assert 0"]
)
def test_a_heading_stays_with_the_lines_after_it(heading, prefix):
    shown = buried(f"{heading}\n  wanted 42\n  in the cart\n  but had 41", prefix)
    assert heading in shown and "but had 41" in shown


def test_the_lines_before_a_failed_exit_stay():
    assert "the moon is full" in buried(f"the moon is full\n{steps(5)}make: *** [all] Error 2")


@pytest.mark.parametrize(
    "line",
    ["  ✓ throws TypeError: on null", "test_error PASSED", "9 passed, 0 failed", "é ok", "raise KeyError: x"],
)
def test_a_line_that_only_sounds_like_a_failure_is_cut_and_not_counted(line):
    shown = buried(line)
    assert line not in shown and "; 0 of the lines cut" in shown


def test_repeats_do_not_crowd_out_the_one_line_that_differs():
    noise = "".join(f"ERROR retry {number}\n{steps(2)}" for number in range(3000))
    assert "ERROR the disk is full" in buried(f"{noise}ERROR the disk is full\n{noise}")


def test_the_first_of_many_compiler_errors_stays():
    later = "".join(f"{a}{b}.c:3: error: {a}{b} is undeclared\n" for a in "abcdefghijkl" for b in "mnopqrstuvwxyz")
    assert "expected a semicolon" in buried(f"types.h:9: error: expected a semicolon\n{later}")


def test_real_failures_in_noise_keep_their_cause():
    _, (_, _, head_and_tail, ours) = measure()
    assert int(ours[:-1]) >= 90 > int(head_and_tail[:-1])
