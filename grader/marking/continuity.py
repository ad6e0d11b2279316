"""Refuses a command that would undo or ignore what an output folder was marked with."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.course.course import Course
from grader.course.digests import marking_programs
from grader.course.files import case_files, decision_files
from grader.course.location import decision_places_in
from grader.intake.submission import Submission
from grader.marking.history import DecisionHistory
from grader.marking.inputs import Inputs, changed_since, options_left_out, own_path
from grader.model.results import OVERRIDE, Results, SubmissionResult
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.text import listed

_OR_ELSE = "choose another folder with --out, or add --replace to mark it anew"


def require_same_inputs(
    inputs: Mapping[str, Inputs],
    history: DecisionHistory,
    earlier: Results | None,
    out: Path,
    *,
    config_given: bool,
    cases_given: bool,
) -> None:
    """Leaving out an option on a later run could lift every penalty, or undo every extension."""
    for assignment, now in inputs.items():
        before = history.inputs.get(assignment) or _unrecorded(assignment, history, earlier, out)
        options = options_left_out(
            before, now, out, config_given=config_given, cases_given=cases_given
        )
        if not options:
            continue
        message = f"The results for {assignment} in {out} were marked with {' '.join(options)}"
        names = dict.fromkeys(option.split()[0] for option in options)
        remedy = f"Give {' and '.join(names)} again"
        if not all(Path(option.partition(" ")[2]).exists() for option in options):
            remedy = "Restore what is gone"
        raise SetupError(f"{message}\n{remedy}, {_OR_ELSE} without.")


def require_earlier_decisions(
    course: Course,
    inputs: Mapping[str, Inputs],
    history: DecisionHistory,
    earlier: Results | None,
    out: Path,
) -> None:
    """Where the history does not say which files held the decisions, the results show whose."""
    lost = []
    for result in earlier.submissions if earlier else ():
        if result.assignment in inputs and result.assignment not in history.inputs:
            was_decided = OVERRIDE in result.notes or any(item.reason for item in result.items)
            if was_decided and not course.override_for(result).decisions:
                lost.append(result.id)
    if lost:
        raise SetupError(
            f"The results in {out} were marked with decisions about {listed(lost)}, which are not "
            f"among today's.\nGive their file as --overrides, {_OR_ELSE} without."
        )


def lost_results(
    inputs: Mapping[str, Inputs], history: DecisionHistory, earlier: Results | None
) -> list[str]:
    """A notice for each other assignment whose results went with a damaged results.json."""
    notices = []
    for name in history.inputs:
        if name not in inputs and not (earlier and name in earlier.assignments):
            notices.append(f"results.json has lost the results for {name}. Mark it again.")
    return notices


def _unrecorded(
    assignment: str, history: DecisionHistory, earlier: Results | None, out: Path
) -> Inputs:
    """What can be told of the inputs when the history has no record of them."""
    inputs = Inputs(output_folder=str(out.resolve()), times=history.times_files.get(assignment))
    if earlier and assignment in earlier.assignments and assignment not in earlier.other_downloads:
        config, cases = Path(earlier.config_file), Path(earlier.cases_path)
        # A path that is gone most likely means that the whole course has been moved.
        if config.is_absolute() and config.exists():
            inputs.config, inputs.cases = own_path(config), own_path(cases)
    return inputs


def require_same_class(
    submissions: Sequence[Submission],
    inputs: Mapping[str, Inputs],
    history: DecisionHistory,
    earlier: Results | None,
    out: Path,
) -> None:
    """It is another class if most of those who were marked before are not in it."""
    present = {submission.owner: submission for submission in submissions}
    for assignment, now in inputs.items():
        before = [r for r in earlier.submissions if r.assignment == assignment] if earlier else []
        recorded = history.inputs.get(assignment)
        source = recorded and recorded.submissions and recorded.locate(recorded.submissions, out)
        is_elsewhere = bool(source) and str(source) != now.submissions
        if source and is_elsewhere and not before:
            raise SetupError(
                f"{out} was marked from {shown_path(source)}, and its results.json is missing or "
                "damaged, so this may be another class.\n"
                "Choose another folder with --out, or add --replace."
            )
        # A lone submission that has changed and moved is most likely a second try.
        is_elsewhere = is_elsewhere and len(before) > 1
        gone = [r.id for r in before if not _is_the_same(r, present.get(r.owner), is_elsewhere)]
        if 2 * len(gone) > len(before):
            raise SetupError(
                f"{out} holds the results of another class for {assignment}: {len(gone):,} of its "
                f"{len(before):,} submissions are not among these ({listed(gone)}).\n"
                f"To keep them, choose another folder with --out. To replace them, add --replace."
            )


def _is_the_same(before: SubmissionResult, now: Submission | None, is_elsewhere: bool) -> bool:
    """Every class has a Group-1, and some course systems number their participants anew."""
    if now is None:
        return False
    if now.version == before.version:
        return True
    return now.name == before.name if now.name and before.name else not is_elsewhere


def require_current(
    assignment: str, results: Results, history: DecisionHistory, out: Path, written_at: float
) -> None:
    """Raises `SetupError` if the results are older than what they rest on."""
    if inputs := history.inputs.get(assignment):
        changed = changed_since(inputs, assignment, out)
    else:
        config, cases = Path(results.config_file), Path(results.cases_path)
        paths = decision_files(decision_places_in(config.parent if own_path(config) else Path()))
        paths += [config] if own_path(config) else []
        paths += case_files(cases) if own_path(cases) else []
        paths += [Path(times)] if (times := history.times_files.get(assignment)) else []
        changed = [path for path in paths if path.exists() and path.stat().st_mtime > written_at]
    if not changed:
        return
    names = []
    for path in changed:
        # One digest covers config.yaml and its programs, so any of them may be the one.
        programs = marking_programs(path, assignment)
        names.append(" or ".join(map(shown_path, [path, *programs])))
    raise SetupError(
        f"The results in {out} are older than the last change to {', '.join(names)}. "
        "Give `grader run` again first."
    )
