"""Reads the output folders of earlier releases. No other module knows their formats.

Release 0.1.0 wrote results.json and ledger.json. Release 0.2.0 added fields to both, and kept a
copy of each submission in format 1 of submissions.sqlite. `migrate` turns either into a record.
Its caller does that in one transaction, so an interrupted migration leaves the folder as it was.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from grader.course.course import Runnable
from grader.course.files import case_files, decision_files
from grader.course.location import decision_places_in
from grader.course.overrides import ANY_CODE, BY_NAME, STALE_OVERRIDE, Answer, Decision
from grader.intake.cohort import EARLIER_ATTEMPT
from grader.intake.repair import Repair
from grader.intake.submission import PackagingIssue, Submission, SystemRecord
from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import UNCONFIRMED_ZERO, Topic
from grader.model.results import OVERRIDE, Lateness, Member, Owner, Results, SubmissionResult
from grader.model.runs import Tools
from grader.record.attempts import KeptAttempt, KeptProgram
from grader.record.record import Anchor, KeptFiles, Marking, NewResult, Record, adapter_for
from grader.record.sources import (
    DecisionIds,
    Reading,
    Sources,
    as_mapping,
    case_contents,
    config_digest,
    decision_ids,
    own_path,
    read_mapping,
)
from grader.reports import results_json
from grader.reports.file_names import page_paths
from grader.reports.own_files import OwnFiles
from grader.runner.store import RunStore
from grader.scoring.submissions import earns_nothing
from grader.scoring.timeliness import NO_TIMES
from grader.util.errors import SetupError
from grader.util.hashing import digest

LEDGER_NAME = "ledger.json"

_LEDGER_FACT = "earlier ledger"
# No attempt has this name, so a decision that is about it is always asked about.
_UNKNOWN_ATTEMPT = "unknown"
# A program can be made from a kept copy once the marker has settled one of these.
_MAIN_FILE_DOUBTS = ("rival-programs", "no-main-program")


class _Inputs(BaseModel):
    """What 0.2.0 recorded of the files that an assignment was marked from."""

    output_folder: str
    submissions: str | None = None
    reading: Reading | None = None
    config: str | None = None
    config_digest: str | None = None
    cases: str | None = None
    cases_digest: str | None = None
    times: str | None = None
    times_digest: str | None = None
    decision_places: tuple[str, ...] = ()
    decisions: dict[str, list[str]] = {}


class _Shown(BaseModel):
    """What a student's result showed when the folder was migrated."""

    version: str
    attempt: str
    codes: list[str]
    cases: list[str]
    """The cases that a marker's decision had settled, or that were in doubt."""
    earned_nothing: bool


class EarlierLedger(BaseModel):
    """ledger.json, which says what each decision was about.

    It knows a decision only by a hash of its value, which takes the whole course to work out. So
    the record keeps it, and looks a decision up when it first sees one.
    """

    format: Literal[1] = 1
    seen: dict[str, str] = {}
    decided_on: dict[str, str] = {}
    about_a_zero: dict[str, bool] = {}
    answers: dict[str, list[str]] = {}
    inputs: dict[str, _Inputs] = {}
    times_files: dict[str, str] = {}
    shown: dict[str, _Shown] = {}
    """This one is added by the migration."""

    @classmethod
    def of(cls, record: Record) -> "EarlierLedger":
        return cls.model_validate_json(record.get(_LEDGER_FACT) or "{}")

    def anchor(self, owner: Owner, decision: Decision[Any]) -> Anchor | None:
        """Return what a decision was about, if an earlier release had seen it."""
        student = digest(owner)
        key, shown = digest(student, decision.name, *_wording(decision)), self.shown.get(student)
        if not (version := self.decided_on.get(key)):
            return None
        if not shown:
            return Anchor(version, frozenset())
        about = shown.attempt
        if version != shown.version:
            # In earlier releases `late` could itself let a later attempt count, and was then asked
            # about. It must not now fall on the attempt that was on time.
            about = _UNKNOWN_ATTEMPT if decision.key == "late" else version
        # 0.1.0 did not record the questions, and 0.2.0 recorded only their codes.
        codes = self.answers.get(key)
        topics = {Topic(code) for code in (shown.codes if codes is None else codes)}
        for code in [ANY_CODE] if codes is None else codes:
            topics.update(Topic(code, case) for case in shown.cases)
        if self.about_a_zero.get(digest(owner, decision.reason), shown.earned_nothing):
            topics.add(Topic(UNCONFIRMED_ZERO))
        else:
            topics.discard(Topic(UNCONFIRMED_ZERO))
        return Anchor(about, frozenset(topics))


def has_earlier_results(folder: Path) -> bool:
    return (folder / results_json.FILE_NAME).exists()


def migrate(record: Record, *, needs_results: bool) -> None:
    """Fill a new record from whatever an earlier release left in its folder.

    `grader run` does not need the results, and can do without a results.json that is damaged.
    """
    folder = record.folder
    copies = dict(_read_copies(record))
    if not copies and not has_earlier_results(folder) and not _has_a_ledger(folder):
        return
    try:
        results = _read_results(folder)
    except _DamagedResultsError:
        if needs_results:
            raise
        results = Results("", "", "", {}, ())
    ledger = _read_ledger(folder)

    for result in results.submissions:
        copies.setdefault(result.owner, _without_its_files(result))
    markings = {}
    for name in {*results.assignments, *ledger.inputs}:
        marking = _marking(name, results, ledger, folder)
        markings[name] = replace(marking, has_lost_its_history=_has_only_results(folder, copies))
        record.save_marking(name, markings[name])
    for owner, copy in copies.items():
        is_timed = owner[0] not in markings or markings[owner[0]].is_timed
        record.save_attempts(owner, [replace(copy, is_timed=is_timed)])

    inputs = {}
    for name, marking in markings.items():
        if name in ledger.inputs or not _has_newer_files(marking.sources, folder):
            inputs[name] = record.outdated(name, marking.sources)
    pages, own_files = (
        page_paths([result.owner for result in results.submissions]),
        OwnFiles(folder),
    )
    for result in results.submissions:
        copy = copies[result.owner]
        result = _with_its_facts(result, copy.details, has_a_ledger=_has_a_ledger(folder))
        ledger.shown[digest(result.owner)] = _shown(result)
        page = _read_page(folder / pages[result.owner], own_files)
        current = inputs.get(result.assignment or "", {}).get(result.id, "")
        # With no hash of its tools, it is scored again from its stored runs at the next chance.
        record.save_result(NewResult.of(result, copy, page, current, tools=""))

    if results.submissions:
        notices = tuple(
            notice for notice in results.notices if notice != NO_TIMES.evidence[0].message
        )
        record.save_heading(replace(results, notices=notices))
    record.put(_LEDGER_FACT, ledger.model_dump_json())


def remove_ledger(record: Record) -> None:
    """Delete ledger.json once the record holds it, so that it can never be read again."""
    if (record.folder / LEDGER_NAME).exists() and record.get(_LEDGER_FACT):
        with contextlib.suppress(OSError):
            (record.folder / LEDGER_NAME).unlink()


def was_migrated(record: Record) -> bool:
    return bool(record.query("SELECT 1 FROM facts WHERE name = ?", _LEDGER_FACT))


def carry_over_recipe(runnable: Runnable, store: RunStore, job_key: str, recipe_key: str) -> None:
    """Copy the outcome of 0.2.0's search for a recipe to its new name, so it is not done again."""
    exercise, program = runnable.usual_exercise, runnable.program
    if not exercise.recipe_finder or store.get(recipe_key):
        return
    # It hashed a repr(), so renaming any class in a calibration case would lose these searches.
    calibration = digest(repr(exercise.calibration), repr(exercise.limits))
    earlier_key = "recipe " + digest(
        job_key,
        (program.main, program.language.run, program.language.time_factor),
        # That was the finder's first revision.
        (1, calibration),
    )
    if saved := store.get(earlier_key):
        store.put(recipe_key, saved)


class _DamagedResultsError(SetupError):
    pass


def _read_results(folder: Path) -> Results:
    path = folder / results_json.FILE_NAME
    try:
        # Read as text, a mark of 0.1 is exactly a tenth again.
        document = json.loads(path.read_bytes(), parse_float=str)
        if document["format"] != results_json.FORMAT:
            raise SetupError(f"{path} is from a later version of grader. Upgrade to read it.")
        for submission in document["submissions"]:
            submission["groups"] = submission.pop("strategies", ())
            _add_roles(submission["findings"], has_a_cause=not submission["language"])
            for case in submission["cases"]:
                _add_roles(case["findings"], has_a_cause=case["verdict"] != Verdict.PASS)
        results: Results = adapter_for(Results).validate_python(document)
    except OSError as error:
        message = f"{path} can't be read: {error.strerror}. `grader run` writes it."
        raise _DamagedResultsError(message) from error
    except (ValueError, KeyError, TypeError) as error:
        message = f"{path} is damaged. Run `grader run` to write it again."
        raise _DamagedResultsError(message) from error
    return results


def _add_roles(findings: list[dict[str, Any]], *, has_a_cause: bool) -> None:
    """Infer each finding's role from its code and its position, since 0.1.0 stored none."""
    for index, finding in enumerate(findings):
        if "role" in finding:
            return
        if finding["code"] in (OVERRIDE, "recipe"):
            finding["role"] = Role.DECISION
        elif index == 0 and has_a_cause:
            finding["role"] = Role.CAUSE
        elif finding["code"] in list(PackagingIssue):
            finding["role"] = Role.PACKAGING


def _has_a_ledger(folder: Path) -> bool:
    return (folder / LEDGER_NAME).exists()


def _has_only_results(folder: Path, copies: Mapping[Owner, KeptAttempt]) -> bool:
    return not _has_a_ledger(folder) and not any(copy.has_files for copy in copies.values())


def _read_ledger(folder: Path) -> EarlierLedger:
    path = folder / LEDGER_NAME
    if not path.exists():
        return EarlierLedger()
    try:
        ledger = EarlierLedger.model_validate_json(path.read_bytes())
        if "format" in ledger.model_fields_set:
            return ledger
    except (OSError, ValidationError):
        pass
    raise SetupError(
        f"{path} is damaged, or was not written by the grader. If you delete it, check that your "
        "decisions still fit the submissions, and give the options that you gave before."
    )


def _read_copies(record: Record) -> Iterator[tuple[Owner, KeptAttempt]]:
    """Yield the submissions that 0.2.0 kept. Their files stay in the table where they are."""
    if not record.query("SELECT 1 FROM sqlite_master WHERE name = 'submissions'"):
        return
    for assignment, id, text in record.query("SELECT assignment, id, fields FROM submissions"):
        saved = json.loads(text)
        findings, program = _findings(saved["findings"]), None
        program_findings = (
            findings[:1] if findings and findings[0].code in _MAIN_FILE_DOUBTS else None
        )
        if saved["program"]:
            language, *layout = saved["program"]
            program = KeptProgram(language, KeptFiles(record, saved["marked"]), *layout)
            program_findings = ()
        # `digest` stands a list that holds its SHA-256 in for each file.
        hashes = [
            {p: [own] for p, own in saved[name].items()} for name in ("handed_in", "documents")
        ]
        details = Submission(
            id,
            assignment or None,
            None,
            findings,
            version=saved["version"],
            files_digest=digest(*hashes),
            unreadable=saved["unreadable"],
            name=saved["name"],
            members=tuple(Member(*member) for member in saved["members"]),
            time=datetime.fromisoformat(saved["time"]) if saved["time"] else None,
            flagged_late=saved["flagged_late"],
            record=adapter_for(SystemRecord).validate_python(saved.get("record", {})),
            documents=KeptFiles(record, saved["documents"]),
            handed_in=KeptFiles(record, saved["handed_in"]),
            unpacking_findings=_findings(saved["unpacking_findings"]),
            program_findings=program_findings,
        )
        yield details.owner, KeptAttempt(details, program)
    record.query("DROP TABLE submissions")


def _findings(saved: list[list[Any]]) -> tuple[Finding, ...]:
    return tuple(
        Finding(code, message, tuple(detail), needs_a_person=needs_a_person, role=Role(role))
        for code, message, detail, needs_a_person, role in saved
    )


def _without_its_files(result: SubmissionResult) -> KeptAttempt:
    time = datetime.fromisoformat(result.submitted_at) if result.submitted_at else None
    details = Submission(
        result.id, result.assignment, None, (), version=result.version, name=result.name, time=time
    )
    return KeptAttempt(details, None, has_files=False)


def _marking(name: str, results: Results, ledger: EarlierLedger, folder: Path) -> Marking:
    decided_ids = []
    if name in ledger.inputs:
        sources = _recorded_sources(ledger.inputs[name], name, results, folder)
    else:
        sources = _inferred_sources(name, results, ledger, folder)
        for result in results.submissions:
            was_decided = OVERRIDE in result.notes or any(item.reason for item in result.items)
            if result.assignment == name and was_decided:
                decided_ids.append(result.id)
    is_the_latest = name not in results.other_downloads
    lacks_times = is_the_latest and NO_TIMES.evidence[0].message in results.notices
    path = folder / results_json.FILE_NAME
    return Marking(
        sources,
        Tools(results.sandbox, results.toolchains),
        download=results.other_downloads.get(name, results.download),
        is_timed=not lacks_times and bool(is_the_latest or sources.times),
        marked_at=datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        if path.exists()
        else None,
        questions=(NO_TIMES,) if lacks_times else (),
        decided_ids=tuple(decided_ids),
    )


def _recorded_sources(inputs: _Inputs, name: str, results: Results, folder: Path) -> Sources:
    """Convert 0.2.0's hashes. One whose file has changed since is kept, and so will not match."""
    sources = replace(Sources(**dict(inputs)), decisions={})
    now = sources.as_now(name, folder)
    if (
        now.config
        and config_digest(Path(now.config), name, ("reference", "checker")) == inputs.config_digest
    ):
        sources = replace(sources, config_digest=now.config_digest)
    if now.cases and _has_the_same_cases(Path(now.cases), name, inputs, results):
        sources = replace(sources, cases_digest=now.cases_digest)

    new_ids: dict[str, DecisionIds] = {}
    for path in now.decisions:
        for id, entry in as_mapping(read_mapping(Path(path)).get(name)).items():
            for key, value in as_mapping(entry).items():
                for part, fields in as_mapping(value).items() if key in BY_NAME else [("", value)]:
                    alone = {key: {part: fields} if key in BY_NAME else fields}
                    new_ids[digest(id, key, (part, fields))] = decision_ids({id: alone})
    for path, hashes in inputs.decisions.items():
        by_student = sources.decisions[path] = {}
        for earlier in hashes:
            for id, ids in new_ids.get(earlier, {"": [earlier]}).items():
                by_student.setdefault(id, []).extend(ids)
    return sources


def _has_the_same_cases(cases: Path, name: str, inputs: _Inputs, results: Results) -> bool:
    contents = case_contents(cases, name)
    if digest(list(contents.values())) != inputs.cases_digest:
        return False
    # 0.2.0's hash left out the folders, so it missed a case being moved into a hidden one.
    hidden_now = 0
    for path in contents:
        folders = {part.lower() for part in path.relative_to(cases).parts[:-1]}
        hidden_now += bool(folders & {"secret", "hidden"})
    marked = [r.cases for r in results.submissions if r.assignment == name and r.cases]
    return not marked or hidden_now <= sum(case.hidden for case in marked[0])


def _inferred_sources(name: str, results: Results, ledger: EarlierLedger, folder: Path) -> Sources:
    """Work out what can be told of the files, for a folder that did not record them."""
    sources = Sources(str(folder.resolve()), times=ledger.times_files.get(name))
    config, cases, course = Path(results.config_file), Path(results.cases_path), Path()
    # A path that is gone most likely means that the whole course has been moved.
    if name not in results.other_downloads and config.is_absolute() and config.exists():
        sources = replace(sources, config=own_path(config), cases=own_path(cases))
        course = config.parent if sources.config else course
    places = tuple(str(place.resolve()) for place in decision_places_in(course))
    times = str(Path(sources.times).resolve()) if sources.times else None
    return replace(sources, decision_places=places, times=times).as_now(name, folder)


def _has_newer_files(sources: Sources, folder: Path) -> bool:
    paths = decision_files(map(Path, sources.decision_places))
    paths += [Path(path) for path in (sources.config, sources.times) if path]
    paths += case_files(Path(sources.cases)) if sources.cases else []
    written_at = os.path.getmtime(folder / results_json.FILE_NAME)
    return any(path.exists() and path.stat().st_mtime > written_at for path in paths)


def _with_its_facts(
    result: SubmissionResult, work: Submission, *, has_a_ledger: bool
) -> SubmissionResult:
    """Fill in the facts that earlier releases kept only in the words of their findings."""
    attempt, lateness = work.attempt, Lateness()
    topics = []
    for finding in result.findings:
        if finding.needs_a_person:
            topics.append(Topic(finding.code))
        if finding.code == EARLIER_ATTEMPT and result.language and attempt == work.attempt:
            # Which later attempt it stood in for was not recorded, and this name fits any.
            attempt += "+"
        if finding.code == STALE_OVERRIDE and not has_a_ledger:
            attempt = _UNKNOWN_ATTEMPT
        decided = ("The deadline was extended to", "The marker counts it as")
        if finding.code == OVERRIDE and finding.message.startswith(decided):
            lateness = replace(lateness, is_decided=True)
        if finding.code == "late" and (due := re.search(r"was due at (\S+ \S+)", finding.message)):
            zone = work.time.tzinfo if work.time else None
            missed = datetime.fromisoformat(due[1]).replace(tzinfo=zone)
            lateness = replace(lateness, missed_deadline=missed)
    for case in result.cases:
        if case.verdict is Verdict.REVIEW or case.decision:
            topics.append(Topic(ANY_CODE, case.id))
    if earns_nothing(result):
        topics.append(Topic(UNCONFIRMED_ZERO))
        topics += [Topic(finding.code) for finding in result.findings]
    return replace(result, attempt=attempt, topics=tuple(topics), lateness=lateness)


def _shown(result: SubmissionResult) -> _Shown:
    return _Shown(
        version=result.version,
        attempt=result.attempt,
        codes=[finding.code for finding in result.findings],
        cases=[topic.case for topic in result.topics if topic.case],
        earned_nothing=earns_nothing(result),
    )


def _read_page(path: Path, own_files: OwnFiles) -> bytes | None:
    """Return a student's page, unless it is missing or somebody has edited it."""
    try:
        own_files.require_replaceable(path)
        return path.read_bytes()
    except (OSError, SetupError):
        return None


def _wording(decision: Decision[Any]) -> tuple[str, str]:
    """Return the value and the reason of a decision, as the ledger hashed them."""
    value = decision.value
    if isinstance(value, Answer):
        return str(value.passes), decision.reason
    if isinstance(value, Repair):
        return digest([vars(edit) for edit in value.edits], str(value.deduction)), decision.reason
    if decision.key == "comments":
        return value.text, ""
    return str(value), decision.reason
