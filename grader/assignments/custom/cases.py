"""Turns an entry in a file of test cases into a `Case`, which says how to run a program."""

import posixpath
from fractions import Fraction
from pathlib import Path

from grader.api import Call, Case, InvalidCaseError, decode
from grader.assignments.custom.judging import plain_data
from grader.assignments.custom.judging.comparison import is_binary
from grader.assignments.custom.judging.reports import raising, returning
from grader.assignments.custom.settings import CustomSpec, Settings


def make_case(spec: CustomSpec, settings: Settings) -> Case:
    """Return the case without its key. Raise `InvalidCaseError` if it doesn't fit the settings."""
    files, call, output_file = dict(spec.files), None, ""
    answer = None if spec.expected is None else spec.expected.encode()
    if spec.call:
        call = Call(spec.call, "\n".join(filter(None, [settings.setup, spec.setup])))
    elif settings.output:
        output_file = posixpath.normpath(settings.output)
    # A folder of a case's files often has its answer too, which the program must not be given.
    from_a_file = files.pop(output_file, None)
    if spec.answer_file:
        from_a_file = _read_answer(spec.answer_file)
    if answer is None and from_a_file is not None:
        is_exact = bool(output_file) and settings.compare == "exact"
        answer = from_a_file if is_exact or is_binary(from_a_file) else _as_printed(from_a_file)
    if call:
        answer = _stated_report(spec, None if answer is None else answer.decode(errors="replace"))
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
    """Return the result that the case states for its call, encoded as a run reports it."""
    if spec.raises:
        return raising(spec.raises)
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
    return returning(value)


def _read_answer(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidCaseError(f"{path.name} can't be read: {error.strerror}.") from error


def _as_printed(answer: bytes) -> bytes:
    """Return an answer file as a program would print it: in UTF-8, with Unix line ends."""
    return decode(answer).replace("\r\n", "\n").encode()
