"""Where the `grader` command starts."""

import atexit
import gc


def start() -> None:
    # Modules and results are many small objects that all stay alive, so scanning them is wasted,
    # both as they are made and at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from grader.cli import main

    main(prog_name="grader")


if __name__ == "__main__":
    start()
