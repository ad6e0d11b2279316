"""Tells a student's uploads apart when the course system's download gives them no number or time.

Moodle's download has only the files, and its worksheet has only the time. The two are downloaded
separately, so either may be the newer. Each pair of files and a time is taken for an upload of its
own, and the marker is asked whenever two uploads share just one of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from grader.intake.submission import Submission

_PREFIX = "at-"


def with_its_id(upload: Submission) -> Submission:
    """Return the upload with an id made from its time, if its course system gave it none."""
    if upload.upload_id or not (upload.record.download_name and upload.time):
        return upload
    return replace(upload, upload_id=_id_at(upload.time))


def is_known_by_its_time(upload: Submission) -> bool:
    return upload.upload_id.startswith(_PREFIX)


def identified(upload: Submission, kept: Sequence[Submission]) -> Submission:
    """Return an upload that was just found, with the id of a kept one if it is that one again."""
    upload = with_its_id(upload)
    if not is_known_by_its_time(upload):
        return upload
    for index, old in enumerate(kept):
        if old.files_digest != upload.files_digest or not is_known_by_its_time(old):
            continue
        # A new upload can't be earlier than an old one, so an earlier time is a correction.
        is_no_later = _id_at(upload.time) <= _id_at(old.time)
        had_an_earlier_uploads_time = _shares_a_time(old, kept[:index])
        has_a_later_uploads_time = _shares_a_time(upload, kept[index + 1 :])
        if is_no_later or had_an_earlier_uploads_time or has_a_later_uploads_time:
            return replace(upload, upload_id=old.upload_id)
    return upload


def is_a_repeat(upload: Submission, earlier: Sequence[Submission]) -> bool:
    """Return True if an earlier upload has the same files, so that only the time is new."""
    has_old_files = any(old.files_digest == upload.files_digest for old in earlier)
    return has_old_files and is_known_by_its_time(upload)


def was_never_made(
    upload: Submission, earlier: Sequence[Submission], found: Sequence[Submission]
) -> bool:
    """Return True if old files were paired with a new time, whose own files have now come."""
    return is_a_repeat(upload, earlier) and _shares_a_time(upload, found)


def _id_at(time: datetime | None) -> str:
    # The id leaves out the zone, so that correcting the course's zone makes no new uploads.
    return f"{_PREFIX}{time:%Y%m%d%H%M%S}" if time else ""


def _shares_a_time(upload: Submission, others: Sequence[Submission]) -> bool:
    """Return True if one of `others` has other files, but the same time."""
    for other in others:
        if other.time == upload.time and other.files_digest != upload.files_digest:
            return True
    return False
