"""The commands. Each parses, calls and prints, and imports what it needs only when it runs."""

import sys
from collections.abc import Callable
from typing import Any

import click

from grader.cli.authoring import audit, doctor, generate, gradescope, hunt, init, kit, solve
from grader.cli.marking import check, extract, feedback, gradebook, review, run, show, similarity
from grader.cli.options import verbose_option
from grader.util.errors import GraderError
from grader.util.streams import allow_lost_output

_INTERRUPTED = 130


def _noting_out(callback: Callable[..., Any]) -> Callable[..., Any]:
    """With --out a command's results are in files, so its status does not depend on stdout."""

    def call(**arguments: Any) -> Any:
        if arguments.get("out"):
            allow_lost_output()
        return callback(**arguments)

    return call


class _Commands(click.Group):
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
        show,
        extract,
        gradebook,
        feedback,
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
    """Mark programming assignments, and explain the marks."""
    import signal

    signal.signal(signal.SIGTERM, signal.default_int_handler)


main.params.append(verbose_option())
for _command in main.commands.values():
    _command.params.append(verbose_option())
    assert _command.callback
    _command.callback = _noting_out(_command.callback)
