"""Python's output has no buffer, unless a program prints a great many small pieces."""

import pytest

from grader.languages.builtin import PYTHON
from grader.model.runs import Command, Limits
from grader.sandbox.base import Workspace

pytestmark = pytest.mark.parametrize("sandbox", [("docker", "root")], indirect=True)

MANY_LINES = "for n in range(200_000): print(n)"
PRINTED = b"".join(b"%d\n" % n for n in range(200_000))
SAYS_WHETHER_BUFFERED = "print(not sys.stdout.write_through)"


def run_python(sandbox, *lines, **options):
    source = "\n".join(["import os, sys, time", *lines])
    with sandbox.open(PYTHON, Workspace({"main.py": source.encode()}), Limits()) as session:
        return session.run(Command(("python3", "main.py"), Limits(), **options))


def test_many_small_writes_get_a_buffer(sandbox):
    run = run_python(sandbox, MANY_LINES, SAYS_WHETHER_BUFFERED)
    assert (run.stdout, run.was_given_a_buffer) == (PRINTED + b"True\n", True)


def test_one_large_write_is_no_reason_to_start_again(sandbox):
    run = run_python(sandbox, "print('1' * 500_000)", "time.sleep(0.1)", SAYS_WHETHER_BUFFERED)
    assert run.stdout.endswith(b"1\nFalse\n")


def test_a_cold_run_never_gets_a_buffer(sandbox):
    run = run_python(sandbox, MANY_LINES, SAYS_WHETHER_BUFFERED, cold=True)
    assert run.stdout == PRINTED + b"False\n"


def test_an_exception_keeps_all_that_was_printed(sandbox):
    run = run_python(sandbox, MANY_LINES, "1 / 0")
    assert (run.stdout, run.succeeded) == (PRINTED, False)
