"""Starts the `grader` command."""

import atexit
import gc
import os
import sys


def start() -> None:
    """Run the command line and exit. Ctrl+C is handled here even while modules are loading."""
    # Modules and results are many small objects that stay alive until the end. Scanning them for
    # garbage wastes time, so collect less often.
    gc.set_threshold(100_000)
    statuses: list[int] = []
    # This is registered first, so that it runs after every other exit handler.
    atexit.register(_exit_at_once, statuses)
    try:
        from grader.util.streams import run_guarded

        statuses.append(run_guarded(_run_command))
    except (KeyboardInterrupt, RuntimeError) as error:
        # Python 3.11 wraps an interrupt that comes while a class is being defined.
        if isinstance(error, RuntimeError) and not isinstance(error.__cause__, KeyboardInterrupt):
            raise
        print("Stopped.", file=sys.stderr)
        statuses.append(130)
    sys.exit(statuses[0])


def _exit_at_once(statuses: list[int]) -> None:
    """End the process without shutting Python down, unless the command has crashed.

    Shutting down kills any background thread, and that aborts the whole process if the thread is
    inside a compiled library such as pydantic.
    """
    for status in statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status)


def _run_command() -> int:
    from grader.cli import main

    try:
        main(prog_name="grader")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


if __name__ == "__main__":
    start()
