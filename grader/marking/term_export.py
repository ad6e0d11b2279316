"""Carries out `grader term`, which writes the term's totals from an output folder."""

from datetime import datetime
from pathlib import Path

from grader.course.loading import load_course, load_term
from grader.lms.people import people_file, read_people
from grader.marking.current import outdated_results
from grader.marking.excused import excused_by_the_course_system
from grader.marking.term import TermTable, open_extensions, render_term, term_table
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner
from grader.record.folder import open_record
from grader.record.record import Record, no_results
from grader.reports.own_files import OwnFiles
from grader.util.errors import SetupError
from grader.util.files import shown_path


def write_term(folder: Path, out: Path) -> TermTable:
    """Write the table of totals at `out`, and return it."""
    with open_record(folder) as record:
        config = _the_one_config(record)
        term, people = load_term(config), read_people(people_file(config))
        results = record.results().submissions
        outdated, extensions = outdated_results(record), _open_extensions(record)
        excused = excused_by_the_course_system(record)
        table = term_table(results, record.markings(), people, term, outdated, extensions, excused)
    # No assignment can be called "whole term", so this never replaces an assignment's gradebook.
    OwnFiles(folder).export(out, render_term(table), "whole term", source=folder)
    return table


def _open_extensions(record: Record) -> dict[Owner, datetime]:
    ends: dict[Owner, datetime] = {}
    for name, marking in record.markings().items():
        names = record.names(name)
        decided = {id for id, _ in marking.sources.every_decision()} - {WHOLE_ASSIGNMENT}
        # Loading the course takes a moment, and only a student with no work needs it.
        if not all(map(names.work_of, decided)):
            files = marking.sources.course_files(record.folder)
            course = load_course(files.config, files.cases, files.decisions, inputs_only=True)
            ends |= open_extensions(course, name)
    return ends


def _the_one_config(record: Record) -> Path:
    """Return the config.yaml that all of the folder's assignments were marked by."""
    markings = record.markings().values()
    configs = sorted({own.sources.course_files(record.folder).config for own in markings})
    if not configs:
        raise no_results(record.folder)
    if len(configs) > 1:
        raise SetupError(
            f"The assignments in {record.folder} were marked with different configs: "
            f"{', '.join(map(shown_path, configs))}. "
            "A term needs all of its assignments in one config.yaml."
        )
    return configs[0]
