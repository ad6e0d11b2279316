"""Opens an output folder's record, and refuses a run that would ignore what the record holds."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.course.files import CASES_NAME, decision_files
from grader.intake.submission import Submission
from grader.model.results import Results, SubmissionResult
from grader.record.attempts import KeptAttempt
from grader.record.record import FILE_NAME, FORMAT, Marking, Record, no_results, translating_errors
from grader.record.sources import Sources, pairs_of
from grader.reports import results_json
from grader.util.errors import SetupError
from grader.util.files import read_format, shown_path
from grader.util.text import listed, printable

_SECONDS_FOR_THE_LOCK = 30
_HOW_TO_START_AGAIN = (
    "To start again instead, choose another folder with --out, or add --replace to forget these "
    "results."
)


@contextlib.contextmanager
def open_record(folder: Path, *, may_create: bool = False) -> Iterator[Record]:
    """Open the record, and migrate the folder first if an earlier release wrote it."""
    path = folder / FILE_NAME
    if not (may_create or path.exists() or (folder / results_json.FILE_NAME).exists()):
        raise no_results(folder)
    with translating_errors(folder):
        db = _connect(path)
    with contextlib.closing(Record(db, folder)) as record:
        with translating_errors(folder):
            is_earlier = read_format(db, path, FORMAT) < FORMAT
        if is_earlier or may_create:
            # This imports much of the grader, which `show` has no other need of.
            from grader.record import migration

            with record.transaction():
                # Another command may have migrated it while we waited for the lock.
                if read_format(db, path, FORMAT) < FORMAT:
                    record.create_tables()
                    migration.migrate(record, needs_results=not may_create)
            migration.remove_ledger(record)
        yield record


def read_results(folder: Path) -> Results:
    with open_record(folder) as record:
        return record.results()


def results_of(record: Record, name: str, assignment: str | None) -> list[SubmissionResult]:
    """Return one student's result for each assignment, by their id or any other of their names.

    Raises `SetupError` if there is none, or if the name fits two students.
    """
    name, hint = printable(name), ""
    owners = [owner for owner in record.result_digests() if assignment in (None, owner[0])]
    found = [owner for owner in owners if owner[1] == name]
    if not found:
        for each in dict.fromkeys(owner[0] for owner in owners):
            names = record.names(each)
            if (fit := names.find(name)) and fit.id:
                found.append((each, fit.id))
            hint = hint or names.hint(name)
    if not (results := list(filter(None, map(record.result, found)))):
        hint = "" if found else hint
        raise SetupError(f"There is no result for {name} in {record.folder}.{hint}")
    return results


def require_same_class(
    assignment: str,
    kept: Mapping[str, Sequence[KeptAttempt]],
    found: Mapping[str, Submission],
    is_elsewhere: bool,
    out: Path,
) -> None:
    """Refuse a download that seems to be of another class than the one in the record.

    `found` is each student's last attempt. `is_elsewhere` says that they come from another folder.
    """
    before = {id: own for id, own in kept.items() if any(attempt.is_listed for attempt in own)}
    # A lone submission that has changed and moved is most likely a second try.
    is_elsewhere = is_elsewhere and len(before) > 1
    known = set()
    for id, attempts in kept.items():
        if id in found and _is_the_same_student(attempts, found[id], is_elsewhere):
            known.add(id)
    gone = sorted(before.keys() - known)
    # A download that holds nobody new is only a part of the class.
    if 2 * len(gone) > len(before) and known != found.keys():
        raise SetupError(
            f"{out} holds the results of another class for {assignment}: {len(gone):,} of its "
            f"{len(before):,} submissions are not among these ({listed(gone)}).\n"
            "To keep them, choose another folder with --out. To replace them, add --replace. "
            "If these belong to the same class, add --add."
        )


def require_same_sources(
    assignment: str,
    marking: Marking,
    now: Sources,
    out: Path,
    *,
    config_given: bool,
    cases_given: bool,
) -> None:
    """Refuse a run that leaves out a file which the last one had.

    Forgetting an option could otherwise lift every penalty, or undo every extension.
    """
    if marking.has_lost_its_history:
        raise SetupError(
            f"{out} has results for {assignment}, but its record, {FILE_NAME}, was missing. That "
            "held the earlier attempts, and what each decision was about.\nRestore the folder "
            f"from a backup. {_HOW_TO_START_AGAIN}"
        )
    if options := _options_left_out(marking.sources, now, out, config_given, cases_given):
        given = " ".join(f"--{name} {shown_path(path)}" for name, path in options)
        names = dict.fromkeys(f"--{name}" for name, _ in options)
        remedy = f"Give {' and '.join(names)} again"
        if not all(path.exists() for _, path in options):
            remedy = "Put the missing file back"
        raise SetupError(
            f"The results for {assignment} in {out} were marked with {given}\n"
            f"{remedy}. {_HOW_TO_START_AGAIN}"
        )
    decided = {id for id, _ in now.every_decision()}
    if lost := [id for id in marking.decided_ids if id not in decided]:
        raise SetupError(
            f"The results in {out} were marked with decisions about {listed(lost)}, which are not "
            f"in any file that was read now.\nGive their file as --overrides. {_HOW_TO_START_AGAIN}"
        )


def _connect(path: Path) -> sqlite3.Connection:
    def connect(name: Path | str) -> sqlite3.Connection:
        # Workers read students' files from their own threads.
        return sqlite3.connect(
            name, _SECONDS_FOR_THE_LOCK, isolation_level=None, check_same_thread=False
        )

    if os.access(path.parent, os.W_OK):
        with contextlib.suppress(OSError):
            if not path.exists():
                path.touch(0o600)
        return connect(path)
    # A folder that is read-only can't be migrated in place, so a temporary copy is.
    if not path.exists():
        return connect("")
    db = connect(path)
    if read_format(db, path, FORMAT) == FORMAT:
        return db
    with contextlib.closing(db):
        db.backup(copy := connect(""))
    return copy


def _is_the_same_student(kept: Sequence[KeptAttempt], now: Submission, is_elsewhere: bool) -> bool:
    """Tell students apart by more than their id, since every class has a Group-1."""
    if any(attempt.details.version == now.version for attempt in kept):
        return True
    name = kept[-1].details.name
    return now.name == name if now.name and name else not is_elsewhere


def _options_left_out(
    before: Sources, now: Sources, out: Path, config_given: bool, cases_given: bool
) -> list[tuple[str, Path]]:
    """Return the options that would bring back the earlier files. Naming another is a choice."""

    def is_same(then: str, current: str | None) -> bool:
        return current in (then, str(before.locate(then, out)))

    options = []
    if before.config and not config_given and not is_same(before.config, now.config):
        options.append(("config", before.config))
    if before.cases and not cases_given and not is_same(before.cases, now.cases):
        # Cases in the usual place go with their course, so naming the course is enough.
        is_usual = before.config and before.cases == str(Path(before.config).with_name(CASES_NAME))
        if not (is_usual and (config_given or options)):
            options.append(("cases", before.cases))
    if before.times and not now.times:
        options.append(("times", before.times))
    still_read = {str(path.resolve()) for path in decision_files(map(Path, now.decision_places))}
    decided = now.every_decision()
    for path, by_student in before.decisions.items():
        is_read = any(is_same(path, current) for current in still_read)
        if not is_read and not pairs_of(by_student) <= decided:
            options.append(("overrides", path))
    return [(name, before.locate(path, out)) for name, path in options]
