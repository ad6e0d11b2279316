"""Writes junit.xml, with a suite for each submission. It names hidden cases, so it is for staff."""

from xml.etree.ElementTree import Element, SubElement, tostring

from grader.intake.submission import RULE_VIOLATIONS
from grader.model.findings import Finding, Verdict, cause_first
from grader.model.results import UNPLACED, Results, Status, SubmissionResult
from grader.scoring.forbidden import USES_A_FORBIDDEN_NAME
from grader.util.numbers import out_of
from grader.util.text import printable

FILE_NAME = "junit.xml"

_TAGS = {Verdict.REVIEW: "skipped", Verdict.ERROR: "error"}
_TAGS_BY_STATUS = {Status.REVIEW: "skipped", Status.ERROR: "error", Status.INVALID: "failure"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(results: Results, *, strict: bool = False) -> bytes:
    """Return the contents of junit.xml.

    A check uses `strict`, which makes a failure of a case under review, a broken packaging rule
    or a forbidden name. A bonus case can't fail a check, so it is then skipped.
    """
    # One suite at a time, so that a large cohort is never in memory as elements.
    suites = [
        tostring(_suite(result, strict), "unicode").encode() for result in results.submissions
    ]
    opening = b'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>'
    return b"\n".join([opening, *suites, b"</testsuites>\n"])


def _suite(result: SubmissionResult, strict: bool) -> Element:
    name = printable(f"{result.assignment or UNPLACED}.{result.id}")
    suite = Element("testsuite", name=name)
    score = out_of(result.score, result.max_score)
    SubElement(SubElement(suite, "properties"), "property", name="score", value=score)
    for case in result.cases:
        test = SubElement(suite, "testcase", classname=name, name=case.id)
        if case.verdict is not Verdict.PASS:
            tag = _TAGS.get(case.verdict, "failure")
            if strict and case.bonus:
                tag = "skipped"
            elif strict and case.verdict is Verdict.REVIEW:
                tag = "failure"
            _add_failure(test, tag, case.verdict, case.findings)
        elif case.withheld:
            rules = [
                finding.message for finding in result.findings if finding.subject == case.group
            ]
            SubElement(test, "system-out").text = printable(" ".join(rules))
    waiting = tuple(finding for finding in result.findings if finding.needs_a_person)
    if result.status in _TAGS_BY_STATUS and (waiting or not result.cases):
        test = SubElement(suite, "testcase", classname=name, name="submission")
        _add_failure(
            test, _TAGS_BY_STATUS[result.status], result.status, waiting or result.findings
        )
    broken = tuple(finding for finding in result.findings if finding.code in RULE_VIOLATIONS)
    if strict and broken:
        test = SubElement(suite, "testcase", classname=name, name="packaging")
        _add_failure(test, "failure", "packaging", broken)
    uses = tuple(finding for finding in result.findings if finding.code == USES_A_FORBIDDEN_NAME)
    if strict and uses:
        test = SubElement(suite, "testcase", classname=name, name="forbidden names")
        _add_failure(test, "failure", USES_A_FORBIDDEN_NAME, uses)
    # Every child but <properties> is a test.
    suite.set("tests", str(len(suite) - 1))
    for attribute, tag in _COUNTS.items():
        suite.set(attribute, str(len(list(suite.iter(tag)))))
    return suite


def _add_failure(test: Element, tag: str, kind: str, findings: tuple[Finding, ...]) -> None:
    """Add a failure, error or skip. Control characters are spelt out, as XML forbids them."""
    headline, *others = cause_first(findings)
    fault = SubElement(test, tag, type=str(kind), message=printable(headline.message))
    lines = list(headline.detail)
    for finding in others:
        lines += [finding.message, *finding.detail]
    fault.text = "\n".join(map(printable, lines))
