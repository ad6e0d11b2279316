"""Works out how many free late days a submission's owners have left, from the earlier results.

The record keeps a `Spending` beside each result, so that no whole result has to be read for this.
"""

from collections.abc import Callable
from dataclasses import dataclass

from grader.course.term import FreeDayRule
from grader.lms.matching import Matching
from grader.model.results import DaysLeft, SubmissionResult
from grader.scoring.free_days import days_spent

# Among more submissions than this, one is taken to have been late without looking at each.
_MAX_CANDIDATES = 50


@dataclass(frozen=True)
class Spending:
    """The free late days that one result was offered, and those that it takes."""

    late: int
    """How many days late it was, or 0 if no balance can change the result."""
    offered: DaysLeft
    least: int
    most: int | None
    """The most that it may take once its questions are settled. None means any number."""
    is_untimed: bool
    """It has no time, so it is on time only if its assignment's times are not in doubt."""

    @classmethod
    def of(cls, result: SubmissionResult) -> "Spending | None":
        """Return None for a result that was scored without free days."""
        lateness = result.lateness
        if not lateness.days_left:
            return None
        late = lateness.days if lateness.follows_balance else 0
        return cls(late, lateness.days_left, *days_spent(result), lateness.is_unknown)


WITHDRAWN = Spending(0, DaysLeft(0, 0), 0, 0, is_untimed=False)
"""The spending of a student whose every attempt has been withdrawn."""


@dataclass(frozen=True)
class EarlierAssignment:
    name: str
    matching: Matching
    spending_of: Callable[[str], Spending | None]
    """Gives the spending of a submission by its id, or None if that has yet to be scored."""
    doubt: str = ""
    """Why none of its results can be relied on, if so."""
    lacks_times: bool = False


def days_left(
    id: str, matching: Matching, rule: FreeDayRule, earlier: list[EarlierAssignment]
) -> DaysLeft:
    """Return the free days that a submission can use. A team has its lowest member's balance."""
    balances = []
    for key in matching.keys[id]:
        least = most = rule.days
        doubt = ""
        for assignment in earlier:
            cap = rule.earlier[assignment.name]
            fewest, greatest, why = _spent_on(assignment, key, id, matching)
            least -= cap if greatest is None else greatest
            most -= fewest
            doubt = doubt or why
        balances.append(DaysLeft(max(0, least), max(0, most), doubt))
    lowest = min(balances, key=lambda own: (own.least, own.most))
    return DaysLeft(lowest.least, min(own.most for own in balances), lowest.doubt)


def _spent_on(
    assignment: EarlierAssignment, key: str, id: str, matching: Matching
) -> tuple[int, int | None, str]:
    """Return the least and the most that one student has spent, and the reason if they differ."""
    name = assignment.name
    if assignment.doubt:
        return 0, None, f"{name} {assignment.doubt}"
    works = assignment.matching.works_by_key.get(key, [])
    if not works:
        if _may_have_spent_under_another_id(id, matching, assignment):
            return 0, None, f"a submission for {name} may be this student's, under another id"
        return 0, 0, ""

    spendings = []
    for work in works:
        spending = assignment.spending_of(work)
        if not spending:
            return 0, None, f"the work for {name} has yet to be marked"
        if spending.most is None or (spending.is_untimed and assignment.lacks_times):
            return 0, None, f"it is not settled how late the work for {name} was"
        if spending is not WITHDRAWN:
            spendings.append(spending)
    # Only one of a student's several submissions will count, and it is not known which.
    least = min((own.least for own in spendings), default=0)
    most = max((own.most or 0 for own in spendings), default=0)
    return least, most, "" if least == most else f"the mark for {name} is not settled"


def _may_have_spent_under_another_id(
    id: str, matching: Matching, assignment: EarlierAssignment
) -> bool:
    """Return True if a student who seems not to have handed in earlier may have been late then."""
    earlier = assignment.matching
    if matching.owners[id]:
        candidates = earlier.strangers
    elif matching.roll.students or earlier.works_by_key.keys().isdisjoint(matching.works_by_key):
        # Without people.csv, ids can be compared only if some student is in both assignments.
        candidates = list(earlier.owners)
    else:
        return False
    if len(candidates) > _MAX_CANDIDATES:
        return True
    for spending in map(assignment.spending_of, candidates):
        if not spending or spending.most != 0 or (spending.is_untimed and assignment.lacks_times):
            return True
    return False
