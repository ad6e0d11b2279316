"""Writes junit.xml, with a suite for each submission. It names hidden cases, so it is for staff."""

from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element, SubElement, tostring

from grader.intake.submission import RULE_VIOLATIONS
from grader.model.findings import Finding, Verdict, cause_first
from grader.model.results import UNPLACED, CaseResult, Results, Status, SubmissionResult
from grader.reports.pieces import once_for_each_case
from grader.scoring.forbidden import USES_A_FORBIDDEN_NAME
from grader.util.numbers import out_of
from grader.util.text import printable

FILE_NAME = "junit.xml"

_TAGS = {Verdict.REVIEW: "skipped", Verdict.ERROR: "error"}
_TAGS_BY_STATUS = {Status.REVIEW: "skipped", Status.ERROR: "error", Status.INVALID: "failure"}
_COUNTS = {"failures": b"<failure ", "errors": b"<error ", "skipped": b"<skipped "}


def render_junit(results: Results, *, strict: bool = False) -> list[bytes]:
    """Return the contents of junit.xml, in pieces.

    A check uses `strict`, which makes a failure of a case under review, a broken packaging rule
    or a forbidden name. A bonus case can't fail a check, so it is then skipped.
    """
    encode_case = once_for_each_case(lambda case: _encoded(_test_for(case, strict)))
    pieces = [b'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n']
    for result in results.submissions:
        tests = []
        for case in result.cases:
            if case.verdict is Verdict.PASS and case.withheld:
                tests.append(_encoded(_test_with_its_rule(case, result)))
            else:
                tests.append(encode_case(case))
        tests += map(_encoded, _tests_of_the_whole(result, strict))
        pieces += _suite(result, tests)
    pieces.append(b"</testsuites>\n")
    return pieces


def _suite(result: SubmissionResult, tests: list[bytes]) -> list[bytes]:
    """Put a submission's encoded tests in a suite, and give each of them the suite's name."""
    name = escape(printable(f"{result.assignment or UNPLACED}.{result.id}"))
    # Text is escaped, so these can only match tags.
    all_tests = b"".join(tests)
    counts = [f'{attribute}="{all_tests.count(tag)}"' for attribute, tag in _COUNTS.items()]
    score = out_of(result.score, result.max_score)
    opening = (
        f'<testsuite name="{name}" tests="{len(tests)}" {" ".join(counts)}>'
        f'<properties><property name="score" value="{score}" /></properties>'
    )
    pieces, start_of_a_test = [opening.encode()], f'<testcase classname="{name}"'.encode()
    for test in tests:
        pieces += start_of_a_test, test
    return [*pieces, b"</testsuite>\n"]


def _encoded(test: Element) -> bytes:
    """Encode a test without the start of its tag, which `_suite` adds."""
    return tostring(test, "unicode").removeprefix("<testcase").encode()


def _test_for(case: CaseResult, strict: bool) -> Element:
    if case.verdict is Verdict.PASS:
        return Element("testcase", name=case.id)
    tag = _TAGS.get(case.verdict, "failure")
    if strict and case.bonus:
        tag = "skipped"
    elif strict and case.verdict is Verdict.REVIEW:
        tag = "failure"
    return _failed_test(case.id, tag, case.verdict, case.findings)


def _test_with_its_rule(case: CaseResult, result: SubmissionResult) -> Element:
    """Return the test for a case that passed, but whose group's rule took its points away."""
    test = Element("testcase", name=case.id)
    rules = [finding.message for finding in result.findings if finding.subject == case.group]
    SubElement(test, "system-out").text = printable(" ".join(rules))
    return test


def _tests_of_the_whole(result: SubmissionResult, strict: bool) -> Iterator[Element]:
    """Yield a test for each fault of the submission that is not about one case."""
    waiting = tuple(finding for finding in result.findings if finding.needs_a_person)
    if result.status in _TAGS_BY_STATUS and (waiting or not result.cases):
        tag = _TAGS_BY_STATUS[result.status]
        yield _failed_test("submission", tag, result.status, waiting or result.findings)
    broken = tuple(finding for finding in result.findings if finding.code in RULE_VIOLATIONS)
    if strict and broken:
        yield _failed_test("packaging", "failure", "packaging", broken)
    uses = tuple(finding for finding in result.findings if finding.code == USES_A_FORBIDDEN_NAME)
    if strict and uses:
        yield _failed_test("forbidden names", "failure", USES_A_FORBIDDEN_NAME, uses)


def _failed_test(name: str, tag: str, kind: str, findings: tuple[Finding, ...]) -> Element:
    """Return a failure, error or skip. Control characters are spelt out, as XML forbids them."""
    test = Element("testcase", name=name)
    headline, *others = cause_first(findings)
    fault = SubElement(test, tag, type=str(kind), message=printable(headline.message))
    lines = list(headline.detail)
    for finding in others:
        lines += [finding.message, *finding.detail]
    fault.text = "\n".join(map(printable, lines))
    return test
