from fractions import Fraction

from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.review.questions import questions_about


def test_each_question_shows_the_others_that_its_answer_settles():
    doubt = Finding("extra-states", "Other lines hold states.", role=Role.CAUSE)
    result = SubmissionResult(
        "ada",
        "a",
        Status.REVIEW,
        Fraction(0),
        Fraction(1),
        findings=(Finding("earlier-attempt", "An earlier one was marked.", needs_a_person=True),),
        cases=(CaseResult("one", Verdict.REVIEW, Fraction(0), Fraction(1), False, (doubt,)),),
    )
    first, second = ([f.message for f in asked.evidence] for asked in questions_about(result))
    assert first[1] == "Your answer applies to this too: An earlier one was marked."
    assert second[1] == "Your answer applies to this too: Other lines hold states."
