"""Defines the commands that open the web app to a whole course."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


def _site_url(context: click.Context, option: click.Parameter, url: str | None) -> str | None:
    from grader.course.config import check_site_url

    try:
        return None if url is None else check_site_url(url)
    except ValueError as error:
        raise click.BadParameter(f"It {error}") from error


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.config
@click.option(
    "--url",
    metavar="BASE",
    callback=_site_url,
    help="The site's public address.  [default: site.url in config.yaml]",
)
@click.option(
    "--out",
    type=options.NEW_FILE,
    default="links.csv",
    show_default=True,
    help="The CSV file to add the links to.",
)
def invite(ids: tuple[str, ...], config: Path | None, url: str | None, out: Path) -> None:
    """Make links with which people sign in to the site.

    With no ID, everyone in `people.csv` who has no link gets one. Naming someone by their ID gives
    them a new link, cancels their old one, and signs them out.
    """
    from grader.course.loading import load_site_url
    from grader.reports.console import say, warn
    from grader.review.links_file import invite_people
    from grader.util.text import counted

    config = options.find_config_file(config)
    base = url or load_site_url(config)
    if not base:
        raise click.UsageError(
            "The site's address is not set. Add --url, or set site.url in config.yaml."
        )
    invited = invite_people(config.resolve().parent, ids, base, out)
    if not invited.new:
        say("Everyone has a link already. To give someone a new one, run `grader invite ID`.")
        return
    say(f"Wrote {counted(invited.new, 'new link')} in {out}.")
    if invited.cancelled:
        say(f"Cancelled {counted(invited.cancelled, 'old link')}.")
    if invited.kept:
        say(f"Kept {counted(invited.kept, 'earlier link')} in that file.")
    if invited.useless:
        warn(f"It also has {counted(invited.useless, 'link')} that this course does not accept.")
    say("A link works like a password. Send each person their own, and then delete the file.")


@click.command()
@options.results
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on.",
)
@options.config
@click.option(
    "--sandbox",
    type=click.Choice(["auto", "docker", "bubblewrap"]),
    default="auto",
    show_default=True,
    help="Where programs run. auto means the sandbox that the class was marked in, or else "
    "Docker, or else bubblewrap.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run the programs on the Dask cluster whose scheduler has this address.",
)
def serve(
    results_folder: Path,
    host: str,
    port: int,
    config: Path | None,
    sandbox: str,
    scheduler: str | None,
) -> None:
    """Run the site on which students hand in and staff mark.

    People sign in with their links from `grader invite`. Uploads are saved in the course's
    `submissions` folder, and each marker's decisions are saved in `overrides/ID.yaml`.
    """
    from grader.bundles.kit.builder import build_kit
    from grader.review.server import SiteOptions, serve_course

    serve_course(
        SiteOptions(results_folder, host, port, sandbox, scheduler),
        lambda: options.find_files(None, config),
        lambda context, assignment: build_kit(context, assignment).contents,
    )
