"""Reads a folder, a zip or a bare file, and opens the archives that hold the program."""

import posixpath
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from enum import IntEnum

from grader.intake.archive import ZipOpener, archives_among, is_zip, not_a_zip_error
from grader.intake.collector import (
    Collector,
    Contents,
    Item,
    keep_documents,
    keep_files,
    read_item,
    read_within,
)
from grader.intake.limits import MAX_FILES, MAX_LAYERS, MAX_MB, MB, Budget, LimitError
from grader.intake.main_file import leading_languages, no_source_error, require_no_other_language
from grader.intake.notebooks import NOTEBOOK_ENDING, is_notebook
from grader.intake.submission import UNOPENED_ARCHIVE, Files, InvalidSubmissionError, PackagingIssue
from grader.intake.upload import Bundle
from grader.languages.language import Language
from grader.model.findings import Finding
from grader.util.text import excerpt, squashed


def collect(
    bundle: Bundle, languages: Mapping[str, Language], main_names: Collection[str] = ()
) -> Contents:
    """List the bundle, open zips until a main file appears, and read the files that we keep.

    Raise OSError for a fault that is not the student's. Other faults go in the result's `error`.
    """
    # A stray file in a language that gives way must not keep a zip shut or use up the limits, so
    # those languages are looked for only if the others find nothing.
    leading = leading_languages(languages)
    if 0 < len(leading) < len(languages):
        with ExitStack() as stack:
            unpacker = _Unpacker(stack, leading, main_names)
            contents = unpacker.read(bundle)
            if unpacker.has_listed_a_source():
                return contents
    with ExitStack() as stack:
        return _Unpacker(stack, languages, main_names).read(bundle)


class _ZipState(IntEnum):
    """How usable a zip is. A lower value is better."""

    READABLE = 0
    OVER_LIMIT = 1
    UNUSABLE = 2


class _Unpacker:
    def __init__(
        self, stack: ExitStack, languages: Mapping[str, Language], main_names: Iterable[str]
    ) -> None:
        self._languages = languages
        self._main_stems = {squashed(name) for name in main_names}
        self._source_endings: tuple[str, ...] = ()
        self._header_endings: tuple[str, ...] = ()
        for language in languages.values():
            self._source_endings += language.extensions
            self._header_endings += language.header_extensions
        if "python" in languages:
            self._source_endings += (NOTEBOOK_ENDING,)
        self._collector = Collector(self._is_code)
        self._opener = ZipOpener(stack, self._is_code)
        # This limits the files that are read only to compare zips, and are not part of the program.
        self._preview_budget = Budget(MAX_FILES, MAX_MB * MB)

    def read(self, bundle: Bundle) -> Contents:
        collector = self._collector
        try:
            bundle.fill(collector)
            self._open_zips()
            self._require_a_source()
            contents = keep_files(collector, self._is_main)
            for item in archives_among(collector.files):
                contents.unopened[item.path] = self._main_files_in(item)
        except InvalidSubmissionError as error:
            contents = Contents(error=error.with_traceback(None))
            if error.finding.code == "no-source":
                # Keep the files for the marker. They may be a program in another language, or one
                # that was saved as text.
                with suppress(InvalidSubmissionError):
                    contents.files = keep_files(collector, self._is_main).files
        contents.left_out = keep_documents(collector, contents.files)
        not_kept = [*contents.dropped, *contents.left_out.not_kept]
        contents.folders = collector.folders | {posixpath.dirname(path) for path in not_kept}
        contents.findings = list(collector.findings.values())
        return contents

    def has_listed_a_source(self) -> bool:
        """Return True if `read` came upon a source that is not empty, even one over our limits."""
        paths = [item.path for item in self._collector.files if item.size]
        return any(map(self._is_source, [*paths, *self._collector.blocked]))

    def _is_code(self, path: str) -> bool:
        return path.lower().endswith(self._source_endings + self._header_endings)

    def _is_source(self, path: str) -> bool:
        return path.lower().endswith(self._source_endings)

    def _is_main(self, path: str) -> bool:
        """Return True for a source that has the name of an assignment's main file.

        A notebook does not count, since a zip beside it may hold the program itself.
        """
        stem = path.rpartition("/")[2].rpartition(".")[0]
        return (
            self._is_source(path) and not is_notebook(path) and squashed(stem) in self._main_stems
        )

    def _open_zips(self) -> None:
        """Unpack one layer of zips at a time, until a main file appears or none are left."""
        collector = self._collector
        for layer in range(MAX_LAYERS + 1):
            if any(self._is_main(item.path) for item in collector.files):
                return
            zips = [item for item in archives_among(collector.files) if is_zip(item)]
            if not zips:
                return
            if layer == MAX_LAYERS:
                for item in zips:
                    message = f"{excerpt(item.path)} is inside too many other zips."
                    collector.blocked[item.path] = LimitError("nested-too-deep", message)
                return
            self._unpack_best(zips)

    def _unpack_best(self, zips: list[Item]) -> None:
        """Unpack only the zips in the best state, so a damaged one can't spoil a good one."""
        if len(zips) > 1:
            states = {item: self._state_of(item) for item in zips}
            best = min(states.values())
            zips = [item for item in zips if states[item] == best]
        opened = {item.path for item in zips}
        self._collector.files = [item for item in self._collector.files if item.path not in opened]
        for item in zips:
            self._unpack(item, f"{item.path}/" if len(zips) > 1 else "")

    def _unpack(self, item: Item, prefix: str) -> None:
        try:
            self._collector.add_unpacked(self._opener.listing(item), prefix)
        except LimitError as error:
            self._collector.blocked[item.path] = error
            return
        if item.is_nested:
            message = f"{excerpt(item.path)} is a zip inside a zip."
            self._collector.note(PackagingIssue.NESTED_ARCHIVE, message)

    def _state_of(self, item: Item) -> _ZipState:
        try:
            inner = self._opener.listing(item)
            for file in inner.files:
                if self._preview_budget.take(file.size):
                    read_item(file)
        except LimitError:
            return _ZipState.OVER_LIMIT
        except InvalidSubmissionError:
            return _ZipState.UNUSABLE
        if inner.blocked:
            return _ZipState.OVER_LIMIT
        return _ZipState.READABLE if inner.files or inner.documents else _ZipState.UNUSABLE

    def _require_a_source(self) -> None:
        """Raise an error if no source was listed, giving the most specific reason that we know.

        A source or zip that our own limits blocked comes first, so that the marker is asked.
        """
        collector = self._collector
        if any(self._is_source(item.path) for item in collector.files):
            return
        if collector.blocked:
            raise next(iter(collector.blocked.values()))
        if archives := archives_among(collector.files):
            raise not_a_zip_error(archives[0])
        if collector.fallback_errors:
            raise collector.fallback_errors[0]
        require_no_other_language([item.path for item in collector.files], self._languages)
        paths = [item.path for item in collector.files + collector.documents]
        raise no_source_error([*paths, *collector.left_out], self._languages)

    def _note_other_sources(self, archive: Item, inside: list[Item]) -> None:
        """Note an unopened archive that has a source which was not also handed in loose."""

        def sources(items: list[Item]) -> set[tuple[str, int]]:
            return {
                (item.path.rpartition("/")[2], item.size)
                for item in items
                if self._is_source(item.path) and not self._is_main(item.path)
            }

        if sources(inside) - sources(self._collector.files):
            message = f"{excerpt(archive.path)} holds other source files, which were not marked."
            finding = Finding(UNOPENED_ARCHIVE, message, subject=archive.path)
            self._collector.findings.setdefault(UNOPENED_ARCHIVE, finding)

    def _main_files_in(self, archive: Item) -> Files | None:
        """Return the main files in an unopened archive, or None if it can't be read."""
        try:
            inner = self._opener.listing(archive)
        except InvalidSubmissionError:
            return None
        self._note_other_sources(archive, inner.files)
        found = {}
        for item in inner.files:
            if self._is_main(item.path):
                contents = read_within(item, self._preview_budget)
                if contents is None:
                    return None
                found[item.path] = contents
        return found
