from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


def _share(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    number, _, parts = text.partition("/")
    if not (number.isdecimal() and parts.isdecimal() and 1 <= int(number) <= int(parts)):
        raise click.BadParameter("Write it as 1/2 for the first of two markers.")
    return int(number), int(parts)


@click.command()
@options.results
@click.option("--marker", metavar="NAME", help="Names your file.  [default: your login name]")
@click.option(
    "--share", metavar="K/N", default="1/1", callback=_share, help="Take one share of the class."
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(
    results_folder: Path, marker: str | None, share: tuple[int, int], port: int, no_browser: bool
) -> None:
    """Settle what needs a person, in your browser.

    Each decision is saved at once in overrides/NAME.yaml, and the reports follow it.
    """
    import getpass

    from grader.review.server import serve

    serve(results_folder, marker or getpass.getuser(), share, port, opens_browser=not no_browser)
