"""One readable line for each thing that the proxy did."""

import logging
import re
from collections import Counter
from collections.abc import Iterable

from toolwash_rules.result import Finding

from .reports import Failed, Passed, Replied, Report, Sent

log = logging.getLogger("toolwash")

_DONE = {
    "secret": "hid {} secret{}",
    "traceback": "condensed {} traceback{}",
    "oversize": "trimmed {} result{}",
    "empty": "flagged {} empty result{}",
    "unflagged-error": "marked {} crash{} as failed",
    "vague-error": "explained {} error{}",
    "withheld": "WITHHELD {} result{}",
}
_MOST_WARNINGS = 200


def label(text: str) -> str:
    """A name or path from a request, fit for a terminal. A long run of letters and digits might be a credential."""
    return re.sub(
        r"(?=[A-Za-z_-]{0,40}\d)[A-Za-z0-9_-]{16,}", "…", re.sub(r"[^\w./:@ -]", "?", text[:200], flags=re.ASCII)
    )[:80]


def summary(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.rule for finding in findings)
    plural = {rule: "" if count == 1 else "es" if rule == "unflagged-error" else "s" for rule, count in counts.items()}
    return ", ".join(text.format(counts[rule], plural[rule]) for rule, text in _DONE.items() if rule in counts)  # type: ignore[index]


class Console:
    def __init__(self) -> None:
        self._warned: set[str] = set()

    def __call__(self, report: Report) -> None:
        if isinstance(report, Sent) and report.changed:
            self._sent(report)
        elif isinstance(report, Replied) and (report.restored or report.defused):
            done = [f"put back {report.restored} secret{'s' * (report.restored > 1)}"] * bool(report.restored)
            done += [f"defused a call to {label(name)}" for name in report.defused]
            log.info("%s reply: %s", report.api.name, ", ".join(done))
        elif isinstance(report, Failed):
            log.warning("%s: %d, %s", label(report.path), report.status, report.message)
        elif isinstance(report, Passed):
            route = f"{label(report.method)} {label(report.path)}"
            if route not in self._warned and len(self._warned) < _MOST_WARNINGS:
                self._warned.add(route)
                log.warning(
                    "%s is of no known model API, and passes uncleaned. `strict = true` would refuse it.", route
                )

    def _sent(self, report: Sent) -> None:
        if not log.isEnabledFor(logging.INFO):
            return
        new = [finding for step in report.cleaned.fresh for finding in step.cleaned.findings]
        earlier = max(0, len(report.cleaned.findings) - len(new))
        tools = ", ".join(dict.fromkeys(label(finding.tool) for finding in new if finding.tool))[:120]
        done = [summary(new) + (f" ({tools})" if tools else "")] * bool(new)
        done += [f"{earlier} earlier change{'s' * (earlier > 1)} repeated"] * bool(earlier)
        log.info("%s %s: %s", report.api.name, label(report.path), "; ".join(done) or "resent calls shown as written")
        for finding in new:
            if finding.rule == "withheld":
                log.warning("%s", finding.message)
