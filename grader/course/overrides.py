"""Defines the markers' decisions, and works out which of them apply to one attempt.

Any number of files can hold decisions about a student. Each decision says which attempt it is
about, and can replace others. `resolve` turns them all into one `Override`, and reports those that
are about another attempt or that disagree.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from grader.intake.repair import Repair
from grader.intake.submission import Submission
from grader.model.questions import Proposal, Topic
from grader.model.recipe import Recipe
from grader.model.results import Comment
from grader.util.hashing import digest

Value = TypeVar("Value")

BY_NAME = ("cases", "items")
"""The keys under which a file has one decision for each case or item."""
IN_A_LIST = ("answers", "comments", "late", "replies", "rubric", "withdraw")
"""The keys under which a file has a list of decisions."""
HAND_MARKS = ("items", "comments")
"""The keys of the decisions that can't change how a program is run or judged."""
CHANGE_NO_MARK = ("release", "replies", "rubric")
"""The keys of the decisions that leave every result as it is."""

EMPTY_ENTRY = "empty entry"
"""The key of a stand-in for an entry that has no decisions, so that its id is still checked."""

STALE_OVERRIDE = "stale-override"

ANY_CODE = ""
_ID_LENGTH = 8


@dataclass(frozen=True)
class Answer:
    """A verdict of `pass` or `fail`, and the questions that it answers."""

    passes: bool
    code: str = ANY_CODE
    """The question that it answers. A `review` names none."""
    topics: frozenset[Topic] | None = None
    """The questions and cases that this answer covers, or None until the record fills them in."""

    def covers(self, topic: Topic) -> bool:
        if self.code not in (ANY_CODE, topic.code):
            return False
        if self.topics is None:
            return True
        return topic in self.topics or Topic(ANY_CODE, topic.case) in self.topics


@dataclass(frozen=True)
class SharedComment:
    """A reusable comment that a marker has added to an item's rubric."""

    item: str
    name: str
    points: Fraction
    text: str


@dataclass(frozen=True)
class Reply:
    """A marker's reply to a student's request for a regrade."""

    request: str
    text: str


@dataclass(frozen=True)
class Decision(Generic[Value]):
    key: str
    """Its kind, such as `mark` or `items`."""
    part: str
    """The case or the item that it is filed under, or the member whose extension it is."""
    value: Value
    reason: str = ""
    about: str | None = None
    """The attempt that the marker saw. If it is None, the decision holds for any attempt."""
    replaces: tuple[str, ...] = ()
    """The ids of the decisions that it sets aside."""
    id: str = ""
    place: str = ""
    """Its file and line."""
    written: Mapping[str, Any] = field(default_factory=dict)
    """Its fields as the file has them, so that another marker can adopt it."""
    written_under: str = ""
    """The name that the file has it under, if that is not the submission's id."""
    file: Path = Path()
    """The absolute path of the file that holds it."""

    @property
    def name(self) -> str:
        if isinstance(self.value, Comment) and self.value.line:
            return f"the comment on line {self.value.line} of {self.value.file}"
        if isinstance(self.value, Comment) and self.value.page:
            return f"the comment on page {self.value.page} of {self.value.file}"
        return f"{self.key}: {self.part}" if self.part else self.key

    @property
    def is_a_removal(self) -> bool:
        """Return True for the answer whose only job is to set other decisions aside."""
        return isinstance(self.value, Answer) and self.value.code == STALE_OVERRIDE

    @property
    def is_about_one_attempt(self) -> bool:
        return is_about_one_attempt(self.key, self.written)


Decisions = Sequence[Decision[Any]]


def is_about_one_attempt(key: str, fields: Mapping[str, Any]) -> bool:
    """Return False for the kinds of decision that still hold when a student hands in again."""
    if key == "comments":
        return any(fields.get(place) not in (None, "0") for place in ("line", "page"))
    if key == "recipe":
        # These keys describe one attempt's code or output, and some of them cost a deduction.
        has_a_reading = fields.get("reading") is not None
        return has_a_reading or any(fields.get(name) for name in ("source", "fixed", "mains"))
    return key not in ("extension", "free_days", *CHANGE_NO_MARK, EMPTY_ENTRY)


class Written(NamedTuple):
    """One decision in a student's entry of a file, before it has been checked."""

    key: str
    part: str | int
    """The name of its case or item, its index in a list, or else an empty string."""
    fields: Any
    id: str
    """A hash of what it says. Layout, comments and the file that it is in don't change this."""


def split_entry(entry: Any) -> Iterator[Written]:
    """Yield each decision in one student's entry, as YAML gave it.

    The entry may hold mistakes, because those are reported only when it is loaded.
    """
    if not isinstance(entry, dict):
        return
    for key, value in entry.items():
        if key == "about" or value is None:
            continue
        parts: Iterable[tuple[str | int, Any]] = [("", value)]
        if key in BY_NAME and isinstance(value, dict):
            parts = value.items()
        elif key in IN_A_LIST and isinstance(value, list):
            parts = enumerate(value)
        for part, fields in parts:
            said = fields
            if entry.get("about") and isinstance(fields, dict) and not fields.get("about"):
                said = {**fields, "about": entry["about"]}
            name = part if key in BY_NAME else ""
            yield Written(key, part, fields, digest(key, name, said)[:_ID_LENGTH])


def add_to_entry(entry: dict[str, Any], decision: Proposal) -> None:
    """Put a decision where a file has it in a student's entry, in place of any that is there."""
    key, part, fields = decision
    if key in BY_NAME:
        entry.setdefault(key, {})[part] = dict(fields)
    elif key not in IN_A_LIST or (key == "late" and key not in entry):
        # Hardly any student needs a second `late`, so the first is written without a list.
        entry[key] = dict(fields)
    else:
        earlier = entry.get(key, [])
        entry[key] = [*([earlier] if isinstance(earlier, dict) else earlier), dict(fields)]


def in_force(decisions: Decisions) -> list[Decision[Any]]:
    """Return each decision once, leaving out those that another has replaced."""
    replaced: set[str] = set()
    for decision in decisions:
        replaced.update(decision.replaces)
    by_id: dict[str, Decision[Any]] = {}
    for decision in decisions:
        if decision.id not in replaced:
            by_id.setdefault(decision.id, decision)
    return list(by_id.values())


@dataclass(frozen=True)
class Override:
    """The decisions that apply to one attempt."""

    applied: Decisions = ()
    stale: Decisions = ()
    """The decisions about another attempt. They count only towards the provisional score."""
    disagreements: Sequence[Decisions] = ()
    """Each set of decisions that settle one thing differently. The first counts meanwhile."""
    can_keep_the_stale: bool = True
    """False if the stale decisions disagree, or if one is a repair that no longer fits."""

    @property
    def recipe(self) -> Recipe | None:
        decision = self._find("recipe")
        return decision.value if decision else None

    @property
    def repair(self) -> Repair | None:
        decision = self._find("repair")
        return decision.value if decision else None

    @property
    def extensions(self) -> list[Decision[datetime | timedelta]]:
        """Return the submission's own extension, and those of a team's members."""
        return self._all("extension")

    @property
    def days_late(self) -> Decision[int] | None:
        return self._find("late")

    @property
    def free_days(self) -> Decision[int] | None:
        return self._find("free_days")

    @property
    def mark(self) -> Decision[Fraction] | None:
        return self._find("mark")

    @property
    def cases(self) -> dict[str, Decision[Fraction]]:
        return {decision.part: decision for decision in self._all("cases")}

    @property
    def items(self) -> dict[str, Decision[Fraction]]:
        return {decision.part: decision for decision in self._all("items")}

    @property
    def answers(self) -> list[Decision[Answer]]:
        return self._all("answers") + self._all("review")

    @property
    def set_aside_by_a_repair(self) -> list[str]:
        """Return the ids of any repair, and of the answers about the program as it now stands."""
        return [decision.id for decision in (*self._all("repair"), *self.answers)]

    @property
    def comments(self) -> list[Comment]:
        """Return the comments in an order that does not depend on whose file they are in."""
        comments = [decision.value for decision in self._all("comments")]
        return sorted(comments, key=lambda c: (c.file, c.line, c.page, c.y, c.x, c.text))

    def _all(self, key: str) -> list[Decision[Any]]:
        return [decision for decision in self.applied if decision.key == key]

    def _find(self, key: str) -> Decision[Any] | None:
        return next(iter(self._all(key)), None)


NO_OVERRIDE = Override()


def resolve(decisions: Decisions, attempt: Submission | None) -> Override:
    """Work out which of a student's decisions apply to an attempt.

    With no attempt, every decision is taken to be current.
    """
    rivals: dict[object, list[Decision[Any]]] = {}
    for decision in in_force(decisions):
        if _is_relevant(decision, attempt):
            subject = decision.value if decision.key == "comments" else decision.name
            rivals.setdefault(subject, []).append(decision)

    applied, stale, disagreements, can_keep_the_stale = [], [], [], True
    for alike in rivals.values():
        # A decision about this attempt takes the place of any about an earlier one.
        current = [decision for decision in alike if is_current(decision, attempt)]
        first, *others = current or alike
        if isinstance(first.value, Answer):
            # Two answers disagree only if they cover the same question, which scoring finds out.
            applied += [first, *others]
        else:
            applied.append(first)
            if any(other.value != first.value for other in others):
                if current:
                    disagreements.append(current)
                else:
                    can_keep_the_stale = False
        if not current:
            stale += alike
    if attempt and attempt.has_outgrown_its_repair:
        applied = [decision for decision in applied if decision.key != "repair"]
        can_keep_the_stale = False
    return Override(applied, stale, disagreements, can_keep_the_stale)


def is_current(decision: Decision[Any], attempt: Submission | None) -> bool:
    """Return False if a decision is about another attempt than this one."""
    if not attempt or not decision.about:
        return True
    if decision.key == "late":
        return attempt.is_upload(decision.about)
    return attempt.has_the_work_of(decision.about)


def _is_relevant(decision: Decision[Any], attempt: Submission | None) -> bool:
    """Return False for a decision that can be passed over without asking the marker."""
    if decision.key in ("withdraw", "replies"):
        return False
    if is_current(decision, attempt):
        return True
    if decision.key == "answers":
        # If this attempt raises the same question, the marker is asked it afresh.
        return False
    if decision.key == "late" and attempt and decision.about:
        # If it is about a later attempt, which does not count, it says nothing of this one.
        about = decision.about.partition("+")[0]
        return not any(name.startswith(about) for name in attempt.later_attempts)
    return True


def withdraws(decision: Decision[Any], attempt: Submission) -> bool:
    """Return True if a decision withdraws this upload.

    An `about` such as `3fa91c+b07e2d` names two attempts. Only the later of them is withdrawn.
    """
    if decision.key != "withdraw" or not decision.about:
        return False
    return attempt.is_upload(decision.about.rstrip("+").rpartition("+")[2])


def is_withdrawn(attempt: Submission, decisions: Decisions) -> bool:
    return any(withdraws(decision, attempt) for decision in in_force(decisions))
