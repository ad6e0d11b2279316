"""Lists the course systems, and works out which of them a download came from."""

from collections.abc import Sequence

from grader.intake.upload import Entry
from grader.lms.system import Download, System
from grader.lms.systems import blackboard, brightspace, canvas, gradescope, moodle
from grader.util.errors import SetupError
from grader.util.text import excerpt, suggestion

# Canvas comes last, as its names are the least distinctive.
SYSTEMS = (gradescope.SYSTEM, moodle.SYSTEM, brightspace.SYSTEM, blackboard.SYSTEM, canvas.SYSTEM)


def systems_named(name: str | None) -> Sequence[System]:
    """Return the systems that `--lms` allows: all if it is not given, and none for `none`."""
    if name is None:
        return SYSTEMS
    choices = {system.name.lower(): [system] for system in SYSTEMS}
    choices["none"] = []
    if name.lower() not in choices:
        raise SetupError(f'There is no course system "{name}". {suggestion(name, choices)}')
    return choices[name.lower()]


def system_called(name: str | None) -> System | None:
    """Return the system with exactly this name, as it is recorded in stored results."""
    return next((system for system in SYSTEMS if system.name == name), None)


def recognise(entries: list[Entry], systems: Sequence[System]) -> tuple[System, Download] | None:
    """Read the entries as a download from the system that fits most of them, or return None."""
    found = []
    for system in systems:
        download = system.read_download(entries)
        # Unless the marker named the system, a third must fit, since a few may fit by chance.
        recognised = len(entries) - len(download.unmatched_files)
        if download.uploads and (len(systems) == 1 or len(entries) <= 3 * recognised):
            found.append((system, download))
    return min(found, key=lambda pair: len(pair[1].unmatched_files), default=None)


def refuse_a_lookalike(entries: list[Entry], systems: Sequence[System]) -> None:
    """Raise SetupError if entries that were not recognised still look like a system's download."""
    for system in systems:
        alike = [entry for entry in entries if system.resembles.search(entry.name)]
        are_many = 3 * len(alike) >= len(entries)
        if alike and (are_many or (system.has_distinctive_names and len(alike) > 1)):
            if system.read_download(alike).uploads:
                raise SetupError(
                    f"Only some files here are named as {system.name} names them, such as "
                    f"{excerpt(alike[0].name)}. If this is a download from there, add "
                    f"--lms {system.name.lower()}. If it is a plain folder, add --lms none."
                )
            raise unreadable_name(system, alike[0])


def unreadable_name(system: System, entry: Entry) -> SetupError:
    """Return the error for an entry that resembles a system's names, but can't be read as one."""
    return SetupError(
        f"This looks like a download from {system.name}, but {excerpt(entry.name)} is not named "
        f"as it should be in one. {system.expects}\nIf it is a plain folder, add --lms none."
    )
