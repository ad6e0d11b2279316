"""Times `grader serve` while ten markers work on a class of 1,000, and then checks their marks."""

import contextlib
import csv
import html
import math
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psutil
import yaml

from benchmarks.markers import OTHER, PAGE, PDF, SAVE, Marker
from benchmarks.stored import keep_only_runs
from benchmarks.term_under_way import ASSIGNMENT, MARKERS, lay_out_term
from benchmarks.workload import GRADER, mark
from grader.record.folder import read_results
from grader.util.numbers import out_of

_STUDENTS = 1000
_SECONDS_IN_A_ROUND = 30
_SECONDS_BETWEEN_SAMPLES = 0.05


def serve(folder: Path, rounds: int) -> None:
    """Run the benchmark on a copy of the course in `folder`, so that it can be used again."""
    prepare(folder)
    with tempfile.TemporaryDirectory() as temporary:
        copy = shutil.copytree(folder, Path(temporary) / "course")
        with serving(copy) as host, contextlib.ExitStack() as stack:
            markers = _sign_in(copy, host)
            for marker in markers:
                stack.callback(marker.close)
            with ThreadPoolExecutor(len(markers)) as pool:
                list(pool.map(lambda marker: marker.work(rounds * _SECONDS_IN_A_ROUND), markers))
            _report_times(markers)
            _check_saves(copy, markers)
            shown = _marks_on_the_site(markers[0])
        _check_marks(copy, shown)


def prepare(folder: Path) -> None:
    """Make the course unless it is there already, and bring its results up to date."""
    if not (folder / "links.csv").exists():
        lay_out_term(folder, _STUDENTS)
    mark(folder, **_own_cache(folder))


def _own_cache(folder: Path) -> dict[str, str]:
    """Return the variables that keep one run's page images from speeding up the next run."""
    return {"XDG_CACHE_HOME": str(folder / "cache")}


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Run the site, and yield its host and port. Report its start, its stop and its memory."""
    began = time.perf_counter()
    with psutil.Popen(
        [GRADER, "serve", "--port", "0"],
        cwd=folder,
        env=os.environ | _own_cache(folder),
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        has_stopped = threading.Event()
        with ThreadPoolExecutor(1) as background:
            peaks = background.submit(_peak_megabytes, server, has_stopped)
            try:
                host = re.search(r"http://(.*)/", server.stdout.readline())[1]
                click.echo(f"  Starting: {time.perf_counter() - began:.1f} s")
                yield host
            finally:
                began = time.perf_counter()
                server.terminate()
                server.wait()
                has_stopped.set()
    click.echo(f"  Stopping: {time.perf_counter() - began:.1f} s")
    alone, together = peaks.result()
    click.echo(f"  Peak memory: {together:.0f} MB with its child processes, {alone:.0f} MB alone")


def _peak_megabytes(server: psutil.Process, has_stopped: threading.Event) -> tuple[float, float]:
    """Return the most resident memory that the server had, alone and with its children."""
    alone = together = 0
    earlier = set()
    while not has_stopped.wait(_SECONDS_BETWEEN_SAMPLES):
        with contextlib.suppress(psutil.Error):
            own, children = server.memory_info().rss, set(server.children(recursive=True))
            # A child that is only just starting still shows its parent's memory as its own.
            theirs = sum(child.memory_info().rss for child in children & earlier)
            alone, together, earlier = max(alone, own), max(together, own + theirs), children
    return alone / 2**20, together / 2**20


def _sign_in(folder: Path, host: str) -> list[Marker]:
    with (folder / "links.csv").open(encoding="utf-8-sig") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    return [Marker(id, host, rows[id]["link"], rows[id]["role"] == "coordinator") for id in MARKERS]


def _report_times(markers: Sequence[Marker]) -> None:
    groups = {group: defaultdict(list) for group in (PAGE, SAVE, PDF, OTHER)}
    for marker in markers:
        for (group, kind), times in marker.times.items():
            groups[group][kind] += times
    pages, saves = ([t for own in groups[g].values() for t in own] for g in (PAGE, SAVE))

    click.echo(f"  {'In milliseconds':<28}{'count':>8}{'median':>8}{'95%':>8}{'worst':>8}")
    for name, times in (("Pages and saves", pages + saves), ("Pages", pages), ("Saves", saves)):
        _report_row(f"All {name.lower()}", times)
    for group, kinds in groups.items():
        click.echo(f"  {group}")
        for kind, times in sorted(kinds.items()):
            _report_row(f"  {kind}", times)


def _report_row(name: str, times: list[float]) -> None:
    times = sorted(times)
    figures = statistics.median(times), times[math.ceil(0.95 * len(times)) - 1], times[-1]
    click.echo(f"  {name:<28}{len(times):>8}" + "".join(f"{1000 * own:8.0f}" for own in figures))


def _check_saves(folder: Path, markers: Sequence[Marker]) -> None:
    """Check that each marker's file has what each form last saved, and none of its earlier text."""
    for marker in markers:
        text = (folder / "overrides" / f"{marker.id}.yaml").read_text()
        entries = yaml.load(text, yaml.BaseLoader)[ASSIGNMENT]
        for form in marker.forms:
            entry, fields = entries[form.student], form.fields
            if form.item:
                kind, value = fields["choice"].split("\t")
                found, wanted = entry["items"][form.item], {kind: value}
                if "comment" in fields:
                    wanted |= {"comments": [fields["comment"]], "reason": fields["reason"]}
            else:
                [found] = entry["comments"]
                wanted = {name: fields[name] for name in ("file", "page", "x", "y", "text")}
            if any(found.get(name) != value for name, value in wanted.items()):
                raise RuntimeError(f"{marker.id} saved {wanted}, but the file has {found}.")
    students = {form.student for marker in markers for form in marker.forms}
    click.echo(f"  The markers' files have every save, for {len(students)} students.")


def _marks_on_the_site(marker: Marker) -> dict[str, str]:
    """Return each student's mark as the class table shows it, once scoring has caught up."""
    began = time.perf_counter()
    while "being worked out" in marker.get("/"):
        time.sleep(0.5)
    click.echo(f"  Scoring caught up {time.perf_counter() - began:.1f} s after that.")
    marks, row = {}, r'(?s)<td class="quiet minor">(\d+)</td>.*?<td class="number"><b>(.*?)</b>'
    for number in range(1, _STUDENTS // 100 + 1):
        marks.update(re.findall(row, html.unescape(marker.get(f"/class?page={number}"))))
    return marks


def _check_marks(folder: Path, shown: dict[str, str]) -> None:
    """Score the class from nothing but its files and stored runs, and compare with the site."""
    table = folder / "results" / "marks.csv"
    served = set(table.read_text().splitlines())
    keep_only_runs(folder)
    mark(folder, **_own_cache(folder))
    results = read_results(folder / "results").submissions
    marks = {result.id: out_of(result.score, result.max_score) for result in results}
    if different := marks.items() ^ shown.items():
        raise RuntimeError(f"The site and `grader run` differ: {sorted(different)[:20]}")
    if different := served ^ set(table.read_text().splitlines()):
        raise RuntimeError(f"The two marks.csv files differ: {sorted(different)[:20]}")
    click.echo(f"  `grader run` gives the same {len(marks)} marks as the site.")
