"""Reads a folder, a zip or a bare file, and opens the archives that hide the program."""

from collections.abc import Callable, Iterator

from grader.intake.archive import is_archive, is_zip, unpack
from grader.intake.collector import Collector
from grader.intake.submission import Files, InvalidSubmissionError, Slip
from grader.intake.upload import Bundle
from grader.text import excerpt

_MOST_LAYERS = 3


def collect(
    bundle: Bundle, has_main: Callable[[Files], bool], has_source: Callable[[Files], bool]
) -> Collector:
    collector = Collector()
    bundle.fill(collector)
    for layer in range(_MOST_LAYERS):
        archives = _archives(collector.files)
        if has_main(collector.files) or not archives:
            break
        zips = {name: data for name, data in archives.items() if is_zip(name, data)}
        if len(zips) > 1:
            # One that is cut short must not cost the student a whole one beside it.
            zips = {name: zips[name] for name, inside in unopened_archives(zips) if inside} or zips
        if not zips and has_source(collector.files):
            break
        loose = collector.set_aside()
        # With no zip among them, `unpack` names the format that it can't read.
        for name, contents in (zips or archives).items():
            del loose[name]
            unpack(name, contents, name.split("/") if len(zips) > 1 else [], collector)
            if layer:
                collector.note(Slip.NESTED_ARCHIVE, f"{excerpt(name)} is a zip inside a zip.")
        # What was zipped with the program outranks what lay beside the zip.
        for name in sorted(loose.keys() - collector.files.keys()):
            collector.add(name.split("/"), loose[name])
    return collector


def unopened_archives(files: Files) -> Iterator[tuple[str, Files | None]]:
    """What is in each archive that `collect` had no need of. None if it can't be read."""
    collector = Collector()
    for name, contents in _archives(files).items():
        try:
            unpack(name, contents, [], collector)
        except InvalidSubmissionError:
            collector.set_aside()
            yield name, None
        else:
            yield name, collector.set_aside()


def _archives(files: Files) -> Files:
    return {name: data for name, data in files.items() if is_archive(name, data)}
