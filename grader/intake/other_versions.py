"""Looks for another version of the program in the archives that were handed in beside it."""

from pathlib import PurePosixPath

from grader.intake.contents import Contents
from grader.intake.main_file import Source, ambiguous_main_error
from grader.intake.submission import Packaging
from grader.util.text import squashed


def archives_with_other_versions(
    contents: Contents, main: Source, packaging: Packaging
) -> list[str]:
    """Returns the unopened archives that may hold another version of the program.

    Raises NeedsMarkerError if a different main file is in an archive outside `main`'s folder.
    """
    code = contents.files[str(main.path)]
    wanted = packaging.main_name
    archives = []
    for name, inside in contents.unopened.items():
        if inside is None:
            archives.append(name)
        elif any(
            data != code and squashed(PurePosixPath(path).stem) == squashed(wanted)
            for path, data in inside.items()
        ):
            if not PurePosixPath(name).is_relative_to(main.path.parent):
                raise ambiguous_main_error([str(main.path), name], wanted)
            archives.append(name)
    return archives
