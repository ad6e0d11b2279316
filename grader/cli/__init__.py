"""The `grader` command line.

Each command parses its arguments, calls another package and prints the result. It imports what it
needs only when it runs, so that `grader --help` is quick.

- `marking.py`: the commands that mark work and hand the marks back.
- `authoring.py`: the commands that set up a course, improve its cases and pack it.
- `remote.py`: the commands that talk to Moodle and Canvas.
- `site.py`: the commands that open the web app to a whole course.
- `options.py`: the options that several commands share, and opening the course that they name.
"""

import sys
from collections.abc import Callable
from typing import Any

import click

from grader.cli.authoring import audit, doctor, generate, gradescope, hunt, init, kit, solve
from grader.cli.marking import (
    check,
    extract,
    feedback,
    gradebook,
    review,
    run,
    show,
    similarity,
    term,
)
from grader.cli.options import verbose_option
from grader.cli.remote import pull, push
from grader.cli.site import invite, serve
from grader.util.errors import GraderError
from grader.util.streams import allow_lost_output

_INTERRUPTED = 130


def _allow_lost_output_with_out(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a command so that, with --out, a failure to write stdout does not change its status.

    The results are then in files, so nothing is lost if a pipe such as `| head` closes early.
    """

    def call(**arguments: Any) -> Any:
        if arguments.get("out"):
            allow_lost_output()
        return callback(**arguments)

    return call


class _Commands(click.Group):
    """A group of commands that reports our own errors and Ctrl+C without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraderError as error:
            from grader.util.text import printable

            click.echo("\n".join(map(printable, str(error).splitlines())), err=True)
            sys.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            sys.exit(_INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[
        run,
        review,
        serve,
        invite,
        show,
        extract,
        gradebook,
        feedback,
        pull,
        push,
        term,
        check,
        solve,
        init,
        doctor,
        audit,
        generate,
        hunt,
        kit,
        similarity,
        gradescope,
    ],
)
@click.version_option(package_name="search-grader")
def main() -> None:
    """Mark programming assignments, and explain the marks.

    Start a course with `grader init`, and mark it with `grader run`. To read more about a command,
    run `grader COMMAND --help`.
    """
    import signal

    # Treat `kill` like Ctrl+C, so that the same cleaning up is done.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


main.params.append(verbose_option())
for _command in main.commands.values():
    _command.params.append(verbose_option())
    assert _command.callback
    _command.callback = _allow_lost_output_with_out(_command.callback)
