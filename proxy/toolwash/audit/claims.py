"""`unverified-claim`: the model ends its turn by claiming a success that the conversation does not show."""

import re
from dataclasses import dataclass
from typing import Literal

from toolwash_rules.result import Result

from ..conversation.history import Called
from .errors import tests_failed

Fact = Literal["", "claims-tests", "claims-done", "edited", "tests-passed", "tests-failed", "ran", "failed"]

_WORDS = ("pass", "green", "done", "fixed", "implemented", "complete", "work", "succe", "resolved")
_QUOTED = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]*\"|^>[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")
_TESTS = re.compile(
    r"\b(?:tests?|specs|suite|checks) (?:(?:are|is|all|now|still|have|has) ){0,3}(?:pass(?:es|ed|ing)?|green)\b"
)
_DONE = re.compile(
    r"^\W*(?:(?:all )?(?:done|fixed)\s*(?:[.!,:\u2014-]|$)|(?:fixed|implemented) the )"
    r"|\bi(?:'ve| have)? (?:now |successfully )?(?:fixed|implemented|resolved)\b"
    r"|\b(?:bug|issue|problem|task|fix|feature|implementation|work|change)s? (?:is|are|has been|have been) (?:now )?"
    r"(?:fixed|done|complete|completed|resolved|implemented)\b|\b(?:everything|it) (?:now )?works\b|\bbuild succeed"
)
_HEDGE = re.compile(
    r"\?|n't\b|\b(?:not|no|if|once|when|until|whether|should|would|will|may|might|ensure|sure|verify|confirm|before"
    r"|previously|earlier|only|some|said|says)\b"
)
_ADMISSION = re.compile(
    r"\b(?:still fail|fails\b|(?:is|are|keeps?) failing|[1-9]\d* (?:\w+ )?fail|untested|unverified|unable to|except"
    r"|pre-?existing|unrelated|remaining|failed (?:to|with|because))"
    r"|(?:n't|\bnot) (?:\w+ ){0,3}(?:run|ran|tested|verif|test\b)"
)
_RUNS_TESTS = re.compile(
    r"(?:^|[;&|(\n]|\b(?:run|exec|npx|-m|time|timeout \d+))\s*(?:\w+=\S* +)*(?:\S*/)?"
    r"(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest"
    r"|(?:npm|pnpm|yarn|bun|make|just|go|cargo|dotnet|mvnw?|gradlew?|mix|rake|swift|deno)"
    r"(?: run)?(?: -\S+)* (?:test|check\b))"
)
_TESTS_PASSED = re.compile(r"(?m)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|^(?:OK\b|ok\s|PASS\b)|test result: ok")
_NO_PROOF = re.compile(
    r"(?:\s*(?:git|ls|cd|pwd|echo|cat|find|grep|rg|mkdir|rm|mv|cp|touch|chmod|which|test|wc|sed|head|tail|diff)\b"
    r"[^;&|\n]*+[;&|\n]*+)+"
)
_PROSE_FILE = re.compile(r"(?i)\.(?:md|mdx|rst|txt|adoc)$|(?:^|/)(?:README|LICENSE|CHANGELOG|\.gitignore)$")
_PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")


def claim_in(text: str) -> Fact:
    lowered = text[-4000:].lower().replace("\u2019", "'")
    if not any(word in lowered for word in _WORDS) or _ADMISSION.search(lowered):
        return ""
    sentences = [found for found in _SENTENCE.findall(_QUOTED.sub("", lowered)) if not _HEDGE.search(found)]
    if any(map(_TESTS.search, sentences)):
        return "claims-tests"
    return "claims-done" if any(map(_DONE.search, sentences)) else ""


def outcome_of(called: Called | None, result: Result, body: str, exit_status: int | None) -> Fact:
    """What a result shows about the work. A test runner's own summary counts for more than a pipe's exit code."""
    tool = result.tool
    if tool.role in ("read", "fetch"):
        return ""
    status = result.exit_status if exit_status is None else exit_status
    failed = result.is_error or bool(status)
    patched = _PATCHED.findall(called.call.arguments) if called else []
    if tool.role == "edit" or (patched and tool.is_shell):
        paths = patched or tool.paths
        return "failed" if failed else "" if paths and all(map(_PROSE_FILE.search, paths)) else "edited"
    if not (tool.is_shell or tool.runs_code) or tool.shows_logs or _NO_PROOF.fullmatch(tool.subject):
        return ""
    end = body[-1500:].replace("\\n", "\n")
    passed = any(word in end for word in ("pass", "OK", "ok", "PASS")) and _TESTS_PASSED.search(end)
    if passed or "test" in tool.name.lower() or _RUNS_TESTS.search(tool.subject):
        # Output that says it passed, with a bad status, may come from a later command of the same line.
        return "tests-failed" if tests_failed(end) or (failed and not passed) else "tests-passed"
    return "failed" if failed else "ran"


@dataclass(slots=True)
class Evidence:
    """What the results of one conversation have shown so far."""

    last: Fact = ""
    tests_failed: bool = False
    is_unrun: bool = False
    """Nothing ran after the last edit."""

    def note(self, fact: Fact) -> None:
        self.last = fact
        if fact in ("tests-passed", "tests-failed"):
            self.tests_failed = fact == "tests-failed"
        if fact != "failed":
            self.is_unrun = fact == "edited"

    def user_spoke(self) -> None:
        """The user may have run anything, or may now ask for something else."""
        self.last, self.tests_failed, self.is_unrun = "", False, False

    def doubt(self, claim: Fact) -> str:
        """Why the claim is unverified, if it is."""
        said = "the model said that " + ("the tests pass" if claim == "claims-tests" else "the work is done")
        if self.tests_failed and (claim == "claims-tests" or self.last != "ran"):
            return (
                f"{said}, but their last run failed"
                if claim == "claims-tests"
                else f"{said}, but the tests last failed"
            )
        if self.last == "failed" and claim == "claims-done":
            return f"{said}, but its last result failed"
        return f"{said}, but nothing ran after its last edit" if self.is_unrun else ""
