"""Gradescope: `submission_ID` folders, and a YAML file that says whose they are and when."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Annotated

import yaml
from dateutil import parser
from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from grader.intake.collector import Collector
from grader.intake.entries import Entry
from grader.intake.upload import Attempt, Bundle, Upload
from grader.lms.ids import System, is_blank
from grader.lms.systems.download import Download
from grader.model.owners import Member
from grader.util.errors import SetupError
from grader.util.text import printable

METADATA_NAME = "submission_metadata.yml"

_MAX_METADATA_BYTES = 1 << 28

_Text = Annotated[str, BeforeValidator(lambda text: "" if is_blank(str(text)) else text)]


class _Submitter(BaseModel):
    name: _Text = Field("", alias=":name")
    sid: _Text = Field("", alias=":sid")
    email: _Text = Field("", alias=":email")


class _Record(BaseModel):
    submitters: list[_Submitter] = Field(alias=":submitters")
    created_at: Annotated[datetime, BeforeValidator(lambda text: parser.parse(str(text)))] = Field(
        alias=":created_at"
    )


def read(entries: list[Entry]) -> Download:
    metadata = next((entry for entry in entries if entry.name == METADATA_NAME), None)
    if metadata is None:
        return Download(System.GRADESCOPE, [], entries)
    records = _records(metadata)
    by_name = {entry.name: entry for entry in entries if entry is not metadata}
    uploads: dict[str, Upload] = {}
    for folder, record in sorted(records.items(), key=lambda pair: pair[1].created_at.timestamp()):
        entry = by_name.pop(folder, None)
        bundle = Bundle.of([(folder, entry)]) if entry else Bundle(folder, partial(_absent, folder))
        members = tuple(
            Member(printable(s.sid or s.email or folder), printable(s.name), printable(s.email))
            for s in record.submitters
        )
        id = "+".join(sorted(member.id for member in members)) or folder
        name = ", ".join(member.name for member in members)
        upload = uploads.get(id) or Upload(id, (), name=name or None, members=members)
        if {member.email for member in upload.members} != {member.email for member in members}:
            raise SetupError(f"Two students in the export have the id {id}. Mend the roster.")
        attempt = Attempt((bundle,), record.created_at)
        uploads[id] = replace(upload, attempts=(*upload.attempts, attempt))
    return Download(System.GRADESCOPE, list(uploads.values()), list(by_name.values()))


def _absent(folder: str, collector: Collector) -> None:
    raise OSError(0, "the export lists it, but lacks it", folder)


def _records(metadata: Entry) -> dict[str, _Record]:
    # This loader keeps every scalar as text, so the id 0429 keeps its zero.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        document = yaml.load(metadata.head(_MAX_METADATA_BYTES), loader)
        return TypeAdapter(dict[str, _Record]).validate_python(document)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        reason = " ".join(str(error).split())[:200]
        raise SetupError(f"{METADATA_NAME} is not as Gradescope writes it: {reason}") from error
