from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.option(
    "--out", type=options.NEW_FILE, default="check.pyz", show_default=True, help="The file to make."
)
@options.config
@options.cases
def kit(out: Path, config: Path | None, cases: Path | None) -> None:
    """Build the checker to give to students. It holds no solution and no hidden case."""
    from grader.bundles.kit.builder import build_kit
    from grader.bundles.packing import is_packed
    from grader.cli.context import open_course
    from grader.reports.console import say
    from grader.util.files import require_replaceable, save

    require_replaceable(out, is_packed)
    save(out, build_kit(open_course(None, config, cases)), private=False)
    say(f"Wrote {out}. Students run: python {out.name} THEIR.zip")
