"""Starts the `grader` command in a process of its own, without the wait for its imports.

About a hundred tests each start a server, and importing is most of what that costs. So each server
is forked from a process that has imported the grader, and has done nothing else.
"""

import atexit
import multiprocessing
import os
import sys
from pathlib import Path

from grader.__main__ import start

_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload(["pytest", "grader.cli", "grader.review.server"])


def start_grader(words, folder, variables):
    """Run `grader` with these arguments. Return the process, and a file that reads its stdout."""
    reader, writer = _FORKING.Pipe(duplex=False)
    arguments = list(map(str, words)), Path(folder).resolve(), dict(variables), writer
    process = _FORKING.Process(target=_run, args=arguments)
    with reader, writer:
        process.start()
        return process, os.fdopen(os.dup(reader.fileno()), encoding="utf-8")


def _run(words, folder, variables, stdout):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    os.dup2(stdout.fileno(), 1)
    stdout.close()
    sys.argv = ["grader", *words]
    try:
        start()
    finally:
        # multiprocessing ends the process without calling these.
        atexit._run_exitfuncs()
