"""Reads Gradescope's export: `submission_ID` folders, and a YAML file of owners and times."""

import re
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from functools import partial
from typing import Annotated

import yaml
from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from grader.course.datetimes import read_moment
from grader.intake.collector import Collector
from grader.intake.submission import SystemRecord
from grader.intake.upload import Attempt, Bundle, Entry, Upload, id_from_time
from grader.lms.gradebook import Gradebook, read_points
from grader.lms.ids import is_blank
from grader.lms.sheet import Row, Sheet
from grader.lms.system import Download, System
from grader.model.results import Member
from grader.util.errors import SetupError
from grader.util.text import printable

_METADATA_NAME = "submission_metadata.yml"

_MAX_METADATA_BYTES = 1 << 28

_Text = Annotated[str, BeforeValidator(lambda text: "" if is_blank(str(text)) else text)]
_Time = Annotated[datetime, BeforeValidator(lambda text: read_moment(str(text)))]


def _blank_as_empty_list(value: object) -> object:
    return [] if isinstance(value, str) and is_blank(value) else value


class _Submitter(BaseModel):
    name: _Text = Field("", alias=":name")
    sid: _Text = Field("", alias=":sid")
    email: _Text = Field("", alias=":email")


class _EarlierAttempt(BaseModel):
    created_at: _Time = Field(alias=":created_at")


class _Record(BaseModel):
    """What the metadata file says about one submission's folder."""

    submitters: list[_Submitter] = Field(alias=":submitters")
    created_at: _Time = Field(alias=":created_at")
    history: Annotated[list[_EarlierAttempt], BeforeValidator(_blank_as_empty_list)] = Field(
        [], alias=":history"
    )


def _read_download(entries: list[Entry]) -> Download:
    metadata = next((entry for entry in entries if entry.name == _METADATA_NAME), None)
    if metadata is None:
        return Download([], entries)
    records = _read_records(metadata)
    by_name = {entry.name: entry for entry in entries if entry is not metadata}
    uploads: dict[str, Upload] = {}
    for folder, record in sorted(records.items(), key=lambda pair: pair[1].created_at.timestamp()):
        entry = by_name.pop(folder, None)
        if entry:
            bundle = Bundle.of([(folder, entry)])
        else:
            bundle = Bundle(folder, partial(_raise_missing, folder))
        members = tuple(_member(submitter, folder) for submitter in record.submitters)
        id = "+".join(sorted(member.id for member in members)) or folder
        name = ", ".join(member.name for member in members)
        upload = uploads.get(id) or Upload(id, (), name=name or None, members=members)
        if {member.email for member in upload.members} != {member.email for member in members}:
            raise SetupError(
                f"Two students in the export have the id {id}. Correct the roster in Gradescope."
            )
        attempt = Attempt((bundle,), record.created_at, upload_id=id_from_time(record.created_at))
        attempts = (*upload.attempts, attempt)
        # The history may list earlier attempts whose files are not in the export.
        absent = {*upload.record.absent_attempts, *(one.created_at for one in record.history)}
        absent -= {one.time for one in attempts}
        known = SystemRecord(absent_attempts=tuple(sorted(absent)))
        uploads[id] = replace(upload, attempts=attempts, record=known)
    return Download(list(uploads.values()), list(by_name.values()))


def _member(submitter: _Submitter, folder: str) -> Member:
    id = submitter.sid or submitter.email or folder
    return Member(printable(id), printable(submitter.name), printable(submitter.email))


def _raise_missing(folder: str, collector: Collector) -> None:
    raise OSError(0, "it is listed in the export, but is missing", folder)


def _read_records(metadata: Entry) -> dict[str, _Record]:
    # This loader keeps every scalar as text, so the id 0429 keeps its zero.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        document = yaml.load(metadata.head(_MAX_METADATA_BYTES), loader)
        return TypeAdapter(dict[str, _Record]).validate_python(document)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        reason = " ".join(str(error).split())[:200]
        raise SetupError(f"{_METADATA_NAME} is not in Gradescope's format: {reason}") from error


class _Grades(Gradebook):
    """Gradescope's export of grades, which Gradescope itself does not import.

    Each column of marks has a matching column called `Title - Max Points`.
    """

    system = "Gradescope"

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        titles = sheet.titles
        self._maximums = {}
        for column, title in enumerate(titles):
            if f"{title} - max points" in titles:
                self._maximums[column] = titles.index(f"{title} - max points")
        if {"total score", "max points", "submission id"} <= set(titles):
            self._maximums[titles.index("total score")] = titles.index("max points")
        self.graded = list(self._maximums)

    def points(self, column: int, row: Row) -> Fraction | None:
        if column not in self._maximums:
            return super().points(column, row)
        maximum = self._maximums[column]
        stated = row[maximum] or next(filter(None, self.sheet.column(maximum)), "")
        return read_points(stated, self.sheet.header[column])


def _read_gradebook(sheet: Sheet) -> Gradebook | None:
    book = _Grades(sheet)
    return book if book.graded else None


SYSTEM = System(
    name="Gradescope",
    read_download=_read_download,
    resembles=re.compile(r"^submission_\d{5,}$"),
    expects=f"Its export has {_METADATA_NAME} beside the folders, to say who handed in each.",
    has_distinctive_names=False,
    read_gradebook=_read_gradebook,
    feedback_help="To show feedback there, use the autograder that `grader gradescope` makes.",
)
