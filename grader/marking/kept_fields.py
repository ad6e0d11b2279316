"""Turns the parts of a submission into JSON's values, and back."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from grader.intake.submission import SystemRecord
from grader.model.findings import Finding, Role


def saved_findings(findings: Sequence[Finding]) -> list[list[Any]]:
    return [[f.code, f.message, f.detail, f.needs_a_person, f.role] for f in findings]


def loaded_findings(saved: list[list[Any]]) -> tuple[Finding, ...]:
    return tuple(
        Finding(code, message, tuple(detail), needs_a_person=needs_a_person, role=Role(role))
        for code, message, detail, needs_a_person, role in saved
    )


def saved_record(record: SystemRecord) -> dict[str, Any]:
    return asdict(record) | {
        "due": record.due and record.due.isoformat(),
        "absent_attempts": [time.isoformat() for time in record.absent_attempts],
    }


def loaded_record(saved: dict[str, Any]) -> SystemRecord:
    return SystemRecord(
        download_name=saved.get("download_name", ""),
        due=datetime.fromisoformat(saved["due"]) if saved.get("due") else None,
        time_doubt=saved.get("time_doubt", ""),
        absent_attempts=tuple(map(datetime.fromisoformat, saved.get("absent_attempts", ()))),
    )
