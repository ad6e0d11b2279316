"""Puts decisions into words for the markers' pages and the history."""

from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

from grader.course.overrides import Answer, Decision, Reply, SharedComment
from grader.intake.repair import Repair
from grader.model.reading import Reading
from grader.model.recipe import Recipe
from grader.model.results import Comment
from grader.util.numbers import rounded
from grader.util.text import counted

_SUBJECTS = {
    "mark": "The whole mark",
    "repair": "Repair",
    "recipe": "How it is run",
    "late": "Lateness",
    "free_days": "Free late days",
    "review": "Answer",
    "replies": "Reply to a request for a regrade",
    "release": "Release of the marks",
}


def subject_of(decision: Decision[Any]) -> str:
    """Return what a decision is about, such as "report" or "Comment on page 2 of report.pdf"."""
    value = decision.value
    match decision.key:
        case "items":
            return decision.part
        case "cases":
            return f"Case {decision.part}"
        case "comments" if value.line:
            return f"Comment on line {value.line} of {value.file}"
        case "comments" if value.page:
            return f"Comment on page {value.page} of {value.file}"
        case "comments":
            return "Comment"
        case "answers":
            return "Removal" if decision.is_a_removal else f"Answer to {value.code}"
        case "rubric":
            return f"Reusable comment for {value.item}"
        case "extension":
            return f"Extension for {decision.part}" if decision.part else "Extension"
        case "withdraw":
            return f"Withdrawal of attempt {decision.about}"
    return _SUBJECTS[decision.key]


def summary_of(decision: Decision[Any]) -> str:
    """Return what a decision says, with its reason."""
    said = "" if decision.is_a_removal else value_of(decision)
    return ": ".join(filter(None, [said, decision.reason]))


def value_of(decision: Decision[Any]) -> str:
    """Return what a decision says, without its reason."""
    match decision.value:
        case Fraction() as points:
            return f"{rounded(points)} {'point' if points == 1 else 'points'}"
        case Answer(passes=passes):
            return "For the student" if passes else "Against the student"
        case Comment(text=text) | Reply(text=text):
            return text
        case SharedComment(text=text, points=points):
            return f"{text} ({rounded(points):+})"
        case Repair(edits=edits, deduction=deduction):
            return f"{counted(len(edits), 'edit')}, with {rounded(deduction)}% off"
        case Recipe(reading=Reading()):
            return "By a confirmed reading"
        case Recipe(main=main):
            return f"The main file is {main}" if main else "By a recipe"
        case datetime() as moment:
            return f"Until {moment:%Y-%m-%d %H:%M}"
        case timedelta(days=days):
            return counted(days, "day")
        case int(days) if decision.key == "free_days":
            return counted(days, "day")
        case int(days):
            return f"{counted(days, 'day')} late" if days else "On time"
    return ""
