"""Turns an entry in a file of cases into the question that a program is asked."""

import posixpath
from fractions import Fraction
from pathlib import Path

from grader.api import Call, Case, InvalidCaseError, decode
from grader.assignments.custom.judging import calls, plain_data
from grader.assignments.custom.settings import CustomSpec, Settings


def make_case(spec: CustomSpec, settings: Settings) -> Case:
    """Return the case without its key. Raise `InvalidCaseError` if it doesn't fit the settings."""
    files, call, output_file = dict(spec.files), None, ""
    stated = _read_answer(spec.answer_file) if spec.answer_file else spec.expected
    if spec.call:
        call = Call(spec.call, "\n".join(filter(None, [settings.setup, spec.setup])))
        answer = _stated_report(spec, stated)
    else:
        output_file = posixpath.normpath(settings.output) if settings.output else ""
        # A folder of a case's files often has its answer too, which the program must not be given.
        answer_among_files = files.pop(output_file, None)
        if stated is None and answer_among_files is not None:
            stated = _as_printed(answer_among_files)
        answer = None if stated is None else stated.encode()
    if answer is None and not settings.reference:
        raise InvalidCaseError(
            "this case has no answer, and its assignment has no reference. Give it expected or a "
            ".ans file, or add a reference in config.yaml."
        )

    values = {f"argument{number}": word for number, word in enumerate(spec.arguments, 1)}
    for number, contents in enumerate(files.values(), 1):
        values[f"file{number}"] = contents.decode(errors="surrogateescape")
    stdin = spec.stdin
    if stdin and spec.end_last_line and not stdin.endswith("\n"):
        stdin += "\n"
    return Case(
        name=spec.name,
        group=spec.group,
        arguments=spec.arguments,
        input_files=files,
        stdin=stdin.encode(),
        call=call,
        output_file=output_file,
        marks_status=not call and (settings.exit_status or spec.exit_status is not None),
        stated_answer=answer,
        stated_status=spec.exit_status,
        values=values,
        points=Fraction(spec.points),
        hidden=spec.hidden,
        time_limit=spec.time_limit,
    )


def _stated_report(spec: CustomSpec, value: str | None) -> bytes | None:
    """Return the report that a right call would give, if the case says what that is."""
    if spec.raises:
        return calls.raising(spec.raises)
    if value is None:
        return None
    try:
        is_plain = not plain_data.first_opaque(plain_data.parse(value))
    except ValueError:
        is_plain = False
    if not is_plain:
        raise InvalidCaseError(
            'the answer to a call must be a value as Python writes it, such as "[1, 2]", True or '
            "\"'some text'\"."
        )
    return calls.returning(value)


def _read_answer(path: Path) -> str:
    try:
        return _as_printed(path.read_bytes())
    except OSError as error:
        raise InvalidCaseError(f"{path.name} can't be read: {error.strerror}.") from error


def _as_printed(answer: bytes) -> str:
    """Return an answer file's text as a program would print it, with Unix line ends."""
    return decode(answer).replace("\r\n", "\n")
