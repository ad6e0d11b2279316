"""The option --verbose, which every command takes."""

from typing import Any

import click


def verbose_option() -> click.Option:
    return click.Option(
        ["--verbose", "-v"],
        is_flag=True,
        expose_value=False,
        callback=_start_logging,
        help="Log each step on stderr.",
    )


def _start_logging(context: click.Context, option: Any, is_given: bool) -> None:
    if not is_given:
        return
    import logging

    from grader.util.text import printable

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            # A message may hold a student's file name.
            return printable(super().format(record))

    logger = logging.getLogger("grader")
    if logger.handlers:
        return
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter("%(relativeCreated)6.0f ms  %(name)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    context.call_on_close(lambda: logger.removeHandler(handler))
