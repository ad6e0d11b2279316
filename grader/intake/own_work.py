"""Finds a student's own work among what they handed in, which may include the course's files.

Start at `choose_own_main`. For a whole program, that is the usual choice of a main file. Work that
a driver or a call imports has no entry point, and must instead have the names by which it is
imported. One of its files is then treated as its main file. That file's folder is where the work is
built, and a marker can choose another file with a recipe.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.intake.main_file import (
    Source,
    choose_source_or_notebook,
    not_blank,
    require_no_other_language,
    sources_and_notebooks,
    sources_named,
)
from grader.intake.notebooks import is_notebook
from grader.intake.provided import words_in_provided_code
from grader.intake.submission import Files, InvalidSubmissionError, NeedsMarkerError, Packaging
from grader.util.text import listed, squashed

_PACKAGE_FILE = "__init__.py"
# In a notebook, a line starts after a quote or an escaped line end.
_DEFINITION = re.compile(r'(?m)(?:^|"|\\n)(?:def|class) +(\w+)')


def choose_own_main(files: Files, packaging: Packaging) -> tuple[Source, list[Source]]:
    """Return the student's main source or notebook, and the versions of it that were not chosen."""
    own, languages = own_files(files, packaging), packaging.languages_of_work
    sources = not_blank(sources_and_notebooks(own, languages), own)
    if not sources:
        _refuse_if_only_provided_files(files, packaging)
    if not packaging.is_imported or not sources:
        return choose_source_or_notebook(own, languages, packaging.main_name)

    required = _required_names(own, packaging)
    best = max(sources, key=lambda source: _likelihood(source, required, own, packaging))
    if _is_a_package(best):
        return best, []
    # A header and its source share a name, but are not two versions of the work.
    is_a_header = _is_a_header(best)
    for source in sources:
        if _is_a_header(source) != is_a_header:
            del own[str(source.path)]
    return choose_source_or_notebook(own, languages, _exact_name(best, required) or best.path.stem)


def own_files(files: Mapping[str, bytes], packaging: Packaging) -> Files:
    """Return a student's files, without any that has a provided file's name, in any folder."""
    endings = tuple(f"/{path.lower()}" for path in packaging.provided)
    return {path: data for path, data in files.items() if not f"/{path.lower()}".endswith(endings)}


def other_versions(files: Files, main: Source, packaging: Packaging) -> list[Source]:
    """Return the student's files that may be another version of some part of the imported work."""
    required = _required_names(files, packaging)
    wanted = _definitions(main, files) | set(packaging.called_names)
    found = []
    for source in not_blank(sources_and_notebooks(files, packaging.languages_of_work), files):
        # The work's headers may be in a folder of their own.
        is_in_place = source.path.parent == main.path.parent or _is_a_header(source)
        if source.path.stem in required and is_in_place and not is_notebook(source.path.name):
            continue
        # A project can have dozens of files, of which few could define what the work must.
        if source.path.suffix == ".py":
            is_alike = not wanted.isdisjoint(_definitions(source, files))
        else:
            is_alike = not (source.language.names_by_class or _is_a_header(source))
        if is_alike or _name_within(source, required):
            found.append(source)
    return found


def ready_to_import(files: Files, main: Source, packaging: Packaging) -> tuple[Files, Source, str]:
    """Give the work's other files the names that they are imported by.

    Returns the files, the main file, and the name that `arrange` must give to that one.
    """
    files, own = dict(files), own_files(files, packaging)
    if _is_a_package(main):
        name = main.path.parent.name
        # Python prefers a package to a module of its name, so this file only marks the place.
        main = replace(main, path=main.path.parent.with_name(f"{name}.py"))
        files[str(main.path)] = f"import {name}\n".encode()
        return files, main, name
    if not packaging.driver_name:
        return files, main, packaging.main_name

    required = _required_names(own, packaging)
    sources = sources_and_notebooks(own, {main.language.name: main.language})
    beside = [one for one in sources if one.path.parent == main.path.parent and one != main]
    absent = [name for name in required if all(one.path.stem != name for one in beside)]
    name = _name_within(main, required) or next(iter([*absent, *required]), main.path.stem)
    # The marker may have chosen this file over an untouched starter that has the right name.
    ending = ".py" if is_notebook(main.path.name) else main.path.suffix
    if (starter := main.path.with_name(name + ending)) != main.path:
        files.pop(str(starter), None)
    for other in absent:
        found = [one for one in beside if _name_within(one, required) == other]
        if other != name and len(found) == 1 and not is_notebook(found[0].path.name):
            path = found[0].path
            files[str(path.with_stem(other))] = files.pop(str(path))
    return files, main, name


def _refuse_if_only_provided_files(files: Files, packaging: Packaging) -> None:
    """Raise `InvalidSubmissionError` for work whose only sources have the names of the course's."""
    own = own_files(files, packaging)
    sources = sources_and_notebooks(files.keys() - own.keys(), packaging.languages_of_work)
    copies = [str(source.path) for source in sources]
    originals = [contents.split() for contents in packaging.provided.values()]
    if changed := [path for path in copies if files[path].split() not in originals]:
        message = (
            f"All of its code is in {listed(changed)}. The course provides its own file of that "
            "name, which replaces the submitted one."
        )
        raise NeedsMarkerError("no-source", message, "Rename it with a repair, or set its mark")
    if copies:
        require_no_other_language(own, packaging.languages)
        message = f"It holds only {listed(copies)}, which the course provides."
        raise InvalidSubmissionError("no-source", message)


def _required_names(own: Files, packaging: Packaging) -> Sequence[str]:
    """Return the names by which a student's files are imported. With none, any name will do."""
    if not packaging.driver_name:
        return [packaging.main_name]
    if packaging.own_names:
        return packaging.own_names
    used = words_in_provided_code(packaging) - {"main", "Main"}
    sources = sources_and_notebooks(own, packaging.languages_of_work)
    return [source.path.stem for source in sources if source.path.stem in used]


def _likelihood(
    source: Source, required: Sequence[str], files: Files, packaging: Packaging
) -> tuple[object, ...]:
    """Rank a file by how likely it is to be the work, and not a test of it or a helper."""
    is_named = bool(_exact_name(source, required))
    if _is_a_package(source):
        is_named = source.path.parent.name in required
    if is_named:
        return True, not _is_a_header(source)
    wanted = words_in_provided_code(packaging).union(packaging.called_names) - {"main"}
    text = files[str(source.path)].decode(errors="replace")
    entry_point = packaging.languages[source.language.name].entry_point
    is_a_test = "test" in source.path.stem.lower() or (entry_point and re.search(entry_point, text))
    defined = len(_definitions(source, files) & wanted)
    return False, defined, not is_a_test, bool(_name_within(source, required))


def _exact_name(source: Source, names: Sequence[str]) -> str:
    return next((name for name in names if sources_named([source], name)), "")


def _name_within(source: Source, names: Sequence[str]) -> str:
    """Return the longest name that is part of a file's, as `board` is of `Board (1).py`."""
    within = [name for name in names if squashed(name) in squashed(source.path.stem)]
    return max(within, key=len, default="")


def _is_a_package(source: Source) -> bool:
    return source.path.name == _PACKAGE_FILE and source.path.parent.name.isidentifier()


def _is_a_header(source: Source) -> bool:
    return source.path.suffix.lower() in source.language.header_extensions


def _definitions(source: Source, files: Files) -> set[str]:
    """Return the top-level functions and classes of a Python module or notebook."""
    return set(_DEFINITION.findall(files[str(source.path)].decode(errors="replace")))
