"""Uses a gradebook to find the team that an extension is for, when the download does not say.

Canvas, Blackboard, Brightspace and a plain folder name a team's work after the team, or after one
member. The other members first appear in the gradebook and the file of groups.
"""

from collections.abc import Mapping
from pathlib import Path

from grader.intake.cohort import ATTEMPT_TOO_LATE
from grader.lms.ids import group_label
from grader.lms.names import Listed, Names, people_in
from grader.lms.roster import Person, Roster
from grader.lms.sheet import is_a_number
from grader.marking.current import CurrentResults
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import SubmissionResult
from grader.record.folder import open_record
from grader.record.record import FROM_GRADEBOOK
from grader.util.errors import SetupError


def require_every_extension(
    folder: Path, current: CurrentResults, roster: Roster, groups: Mapping[str, list[Person]]
) -> None:
    """Raise `SetupError` if work was marked late although one of its owners has an extension.

    The record is first told who they are, so that the next `grader run` applies the extension.
    An extension for somebody who is not in the class is refused too, as it may be mistyped.
    """
    assignment, results = current.assignment, current.results
    late = {result.id for result in results if _has_missed_its_deadline(result)}
    with open_record(folder) as record:
        names = record.names(assignment)
        learnt = {person.names[0]: person for person in record.people(assignment, FROM_GRADEBOOK)}
        # `grader run` accepts a name that fits nobody only if it has nothing but an extension.
        # Those that were learnt before are checked again, as the groups may have been corrected.
        decided = {name for name, _ in current.marking.sources.every_decision()}
        decided.discard(WHOLE_ASSIGNMENT)
        unknown = sorted(name for name in decided if name in learnt or not names.find(name))
        if not unknown:
            return
        teams = roster.teams_of(groups, results)
        in_the_sheet = Names(results, people_in(roster, roster.matches(results, teams)))

        if late:
            _require_in_the_class(unknown, in_the_sheet, roster, {*teams, *learnt})

        lines = []
        for name in unknown:
            fit, earlier = in_the_sheet.find(name), learnt.get(name)
            if fit and (fit.id != earlier.work if earlier else fit.id in late):
                learnt[name] = Listed(fit.id, (name,), is_in_a_team=bool(fit.member))
                lines.append(f"{name} has an extension, which applies to the work of {fit.label}.")
        if lines:
            record.save_people(assignment, FROM_GRADEBOOK, list(learnt.values()))
            advice = "Only the gradebook shows this. Run `grader run` again to apply the extension."
            raise SetupError("\n".join([*lines, advice]))


def _require_in_the_class(
    extended: list[str], names: Names, roster: Roster, others: set[str]
) -> None:
    """Refuse a name that is nowhere in the gradebook, and is not among the `others` either."""
    labels = {group_label(name) for name in others}
    for row in roster.rows:
        labels.update(group_label(cell) for cell in row.cells if not is_a_number(cell))
    for name in extended:
        if not names.fits(name) and group_label(name) not in labels:
            raise SetupError(
                f"{name} has an extension, but has not handed in and is not in "
                f"{roster.sheet.path}.{names.hint(name)} If the name is mistyped, work may have "
                "been marked as late by mistake. Correct or remove it, and run `grader run` again."
            )


def _has_missed_its_deadline(result: SubmissionResult) -> bool:
    has_a_later = any(finding.code == ATTEMPT_TOO_LATE for finding in result.findings)
    return has_a_later or result.lateness.missed_deadline is not None
