import compileall
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from benchmarks.bare import run_bare
from benchmarks.commands import commands
from benchmarks.dask_cluster import Cluster
from benchmarks.hints import hints
from benchmarks.large_inputs import large_inputs
from benchmarks.own_assignments import own_assignments
from benchmarks.peers import run_check50, run_problemtools
from benchmarks.printing import printing
from benchmarks.real_shaped import lay_out_real_shaped, seconds_by_kind
from benchmarks.rush import rush
from benchmarks.serve import serve
from benchmarks.stored import memory, rerun
from benchmarks.workload import CORES, GRADER, lay_out, lay_out_patchworks, mark, measure


def side_by_side(rounds: int, **contenders: Callable[[], float]) -> dict[str, float]:
    """Median seconds. The contenders take turns, so that a busy moment hurts them alike."""
    times = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in contenders}


def compare(times: dict[str, float], one: str, other: str) -> None:
    ratio = times[one] / times[other]
    click.echo(f"  {one} {times[one]:.3g} s / {other} {times[other]:.3g} s = {ratio:.2f}")


def cold(folder: Path, *options: str) -> float:
    shutil.rmtree(folder / "results", ignore_errors=True)
    return mark(folder, *options).seconds


def warm_up(folder: Path) -> None:
    """Builds the image if need be, and caches the answer keys."""
    first = min((folder / "submissions").iterdir())
    shutil.copytree(first, folder / "one" / first.name)
    measure([GRADER, "run", "one", "--sandbox", "docker", "--out", "warm-up"], folder, "", 1)


def cohort(language: str, folder: Path, rounds: int) -> None:
    course = lay_out(folder, [f"{language}-right"], students=16, runs=60)
    warm_up(folder)
    times = side_by_side(
        rounds,
        bare=partial(run_bare, folder, course),
        cold=partial(cold, folder),
        rerun=lambda: mark(folder).seconds,
    )
    compare(times, "cold", "bare")
    compare(times, "rerun", "cold")


def real_shaped(folder: Path, rounds: int) -> None:
    course = lay_out_real_shaped(folder)
    warm_up(folder)
    times = side_by_side(
        rounds,
        bare=partial(run_bare, folder, course, with_timeouts=True),
        cold=partial(cold, folder),
    )
    compare(times, "cold", "bare")
    compare(seconds_by_kind(folder, course), "practice", "marked")
    shutil.rmtree(folder / "results")
    cost = mark(folder)
    compare({"hints": cost.hint_seconds, "cold": cost.seconds}, "hints", "cold")


def peers(folder: Path, rounds: int) -> None:
    cases = lay_out(folder, ["python-right"], students=16, runs=60).exercises["three-digits"].cases
    times = side_by_side(
        rounds,
        check50=partial(run_check50, folder, cases),
        problemtools=partial(run_problemtools, folder, cases),
        cold=partial(cold, folder),
    )
    compare(times, "check50", "cold")
    compare(times, "problemtools", "cold")


def cluster(folder: Path, rounds: int) -> None:
    lay_out(folder, ["python-right"], students=16, runs=60)

    def on_dask() -> float:
        # It is stopped between rounds, so that the local pool does not pay for its idling.
        with tempfile.TemporaryDirectory() as home, Cluster(Path(home)) as dask:
            for number in range(CORES):
                dask.add_worker(f"worker{number}")
            return cold(folder, "--scheduler", dask.address)

    compare(
        side_by_side(rounds, local=partial(cold, folder), dask=on_dask),
        "dask",
        "local",
    )


def similarity(folder: Path, rounds: int) -> None:
    lay_out_patchworks(folder, students=1000)
    words = [GRADER, "similarity", "submissions", "--out", "out"]
    seconds = side_by_side(rounds, run=lambda: measure(words, folder).seconds)["run"]
    click.echo(f"  thousand {seconds:.3g} s")


def start(folder: Path, rounds: int) -> None:
    times = side_by_side(
        10 * rounds,
        help=lambda: measure([GRADER, "--help"], folder).seconds,
        python=lambda: measure([sys.executable, "-c", "pass"], folder).seconds,
    )
    compare(times, "help", "python")


BENCHMARKS = {
    **{language: partial(cohort, language) for language in ("python", "java", "cpp")},
    "real-shaped": real_shaped,
    "large-inputs": large_inputs,
    "own-assignments": own_assignments,
    "hints": hints,
    "peers": peers,
    "cluster": cluster,
    "similarity": similarity,
    "commands": commands,
    "printing": printing,
    "rerun": rerun,
    "memory": memory,
    "serve": serve,
    "rush": rush,
    "start": start,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--rounds", default=3, show_default=True)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="A folder in which `serve` keeps its course, so that a later run need not make it again.",
)
def main(names: tuple[str, ...], rounds: int, keep: Path | None) -> None:
    """Run the benchmarks that are named, or all of them."""
    if os.cpu_count() != CORES:
        click.echo(
            f"The manual's figures are for {CORES} cores. With more, the ratios flatter the grader."
        )
    # An installed package comes with its bytecode.
    for package in ("grader", "reference"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    for name in names or BENCHMARKS:
        click.echo(name)
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](keep if keep and name == "serve" else Path(folder), rounds)


if __name__ == "__main__":
    main()
