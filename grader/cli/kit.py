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
@options.sandbox
def kit(out: Path, config: Path | None, cases: Path | None, sandbox: str) -> None:
    """Build the checker to give to students. It holds no solution and no hidden case."""
    from grader.bundles.kit.builder import build_kit
    from grader.bundles.packing import is_packed
    from grader.cli.context import find_files, open_context
    from grader.reports.console import say
    from grader.util.files import require_replaceable, save, shown_path

    require_replaceable(out, is_packed)
    built = build_kit(open_context(find_files(None, config, cases), sandbox=sandbox))
    save(out, built.contents, private=False)
    say(f"Wrote {out}. Students run: python {out.name} THEIR.zip")
    if built.unmeasured:
        say(
            f"No sandbox is ready for {', '.join(built.unmeasured)}, so the kit takes the versions "
            "and libraries from the settings. Once one is, build the kit again."
        )
    for path in built.readable:
        say(f"Students can read the checker {shown_path(path)}, so keep solutions out of it.")
