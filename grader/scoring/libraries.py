"""Judges a run that stopped for lack of a usual library, such as numpy.

Whether a library is allowed is one question for the whole assignment. `course/libraries.py` applies
the answers.
"""

from dataclasses import replace
from fractions import Fraction

from grader.course.course import Exercise
from grader.course.libraries import question_code
from grader.intake.submission import Program
from grader.languages.language import Language
from grader.model.cases import Judgement
from grader.model.findings import Finding, Verdict
from grader.model.questions import Question, question_for_the_assignment
from grader.scoring.failures import MISSING_MODULE, is_own_module

LIBRARY_NOT_INSTALLED = "library-not-installed"


def account_for_library(in_doubt: Judgement, program: Program, exercise: Exercise) -> Judgement:
    """Revise a case that is under review, if that is because a usual library is missing.

    An undecided library raises the assignment's question, and an allowed one is our own fault.
    """
    language, cause = program.language, in_doubt.cause
    name = cause.subject
    if cause.code != MISSING_MODULE or name not in language.usual_libraries:
        return in_doubt
    if name in language.allowed_libraries:
        return Judgement(Verdict.ERROR, Fraction(0), (_not_installed(name, language),))
    if name in exercise.undecided_libraries and not is_own_module(name, program):
        return replace(in_doubt, questions=(_question(cause, language),))
    return in_doubt


def lacks_a_library(judgement: Judgement) -> bool:
    """Return True if a case can't be marked until a library is ruled on, or installed."""
    if judgement.verdict is Verdict.ERROR:
        return judgement.cause.code == LIBRARY_NOT_INSTALLED
    return any(own.code == question_code(judgement.cause.subject) for own in judgement.questions)


def _question(missing: Finding, language: Language) -> Question:
    name = missing.subject
    code, package = question_code(name), language.usual_libraries[name].package
    question = question_for_the_assignment(
        f"Some programs import {name}. Allow it?",
        Finding(code, f"It stops where it imports {name}.", missing.detail),
        if_passed=f"Allow {name}",
        if_failed=f"Do not allow {name}",
    )
    if language.image:
        effect = (
            f"If it is allowed, also replace the image {language.image} in config.yaml with one "
            "that has it."
        )
    else:
        effect = (
            f"If it is allowed, {package} is added to this assignment's image, and its programs "
            "are run again. Without Docker, that package must be installed by hand."
        )
    return replace(question, evidence=(*question.evidence, Finding(code, effect)))


def _not_installed(name: str, language: Language) -> Finding:
    if language.image:
        message = (
            f"The course allows {name}, but the image {language.image} lacks it. "
            "In config.yaml, name an image that has it."
        )
    else:
        message = (
            f"The course allows {name}, but it is not installed on this machine. Install it, "
            f"and run again. On Debian it is in {language.usual_libraries[name].package}."
        )
    return Finding(LIBRARY_NOT_INSTALLED, message, subject=name)
