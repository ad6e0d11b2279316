"""Starts the `grader` command."""

import atexit
import gc
import sys


def start() -> None:
    """Run the command line and exit. Ctrl+C is handled here even while modules are loading."""
    # Modules and results are many small objects that stay alive until the end. Scanning them for
    # garbage wastes time, so collect less often, and leave them out of the collection at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        from grader.util.streams import run_guarded

        sys.exit(run_guarded(_run_command))
    except (KeyboardInterrupt, RuntimeError) as error:
        # Python 3.11 wraps an interrupt that comes while a class is being defined.
        if isinstance(error, RuntimeError) and not isinstance(error.__cause__, KeyboardInterrupt):
            raise
        print("Stopped.", file=sys.stderr)
        sys.exit(130)


def _run_command() -> int:
    from grader.cli import main

    try:
        main(prog_name="grader")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


if __name__ == "__main__":
    start()
