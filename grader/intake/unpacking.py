"""Reads a folder, a zip or a bare file, and opens the archives that hide the program."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from grader.intake.archive import is_archive, is_zip, unpack
from grader.intake.collector import Collector, link_refusal
from grader.intake.submission import Files, Slip
from grader.text import excerpt

_MOST_LAYERS = 3


def collect(
    path: Path, has_main: Callable[[Files], bool], has_source: Callable[[Files], bool]
) -> Collector:
    collector = Collector()
    _read(path, [] if path.is_dir() else [path.name], collector)
    for layer in range(_MOST_LAYERS):
        archives = {name: data for name, data in collector.files.items() if is_archive(name, data)}
        if has_main(collector.files) or not archives:
            break
        zips = {name: data for name, data in archives.items() if is_zip(name, data)}
        if not zips and has_source(collector.files):
            break
        # With no zip among them, `unpack` names the format that it can't read.
        for name, contents in (zips or archives).items():
            del collector.files[name]
            unpack(name, contents, name.split("/") if len(zips) > 1 else [], collector)
            if layer:
                collector.note(Slip.NESTED_ARCHIVE, f"{excerpt(name)} is a zip inside a zip.")
    return collector


def _read(path: Path, parts: list[str], collector: Collector) -> None:
    status = path.lstat()
    if stat.S_ISREG(status.st_mode):
        collector.reserve(status.st_size)
        collector.add(parts, path.read_bytes())
    elif not stat.S_ISDIR(status.st_mode):
        raise link_refusal("/".join(parts) or path.name)
    elif not (parts and os.path.lexists(path / "pyvenv.cfg")):
        collector.check_path(parts)
        for name in sorted(os.listdir(path)):
            if not collector.skips([name]):
                _read(path / name, [*parts, name], collector)
