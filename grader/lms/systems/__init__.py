"""Reads course systems' bulk downloads, with one module for each system."""

from grader.intake.entries import Entry
from grader.lms.systems import blackboard, canvas, gradescope, moodle
from grader.lms.systems.download import Download


def recognise(entries: list[Entry]) -> Download | None:
    """Reads the entries as a course system's download. Returns None if they are not one."""
    # Canvas comes last, as its names are the least distinctive.
    for system in (gradescope, moodle, blackboard, canvas):
        download: Download = system.read(entries)
        # A third of the names must fit, since a few in a plain folder may do so by chance.
        recognised = len(entries) - len(download.unmatched_files)
        if download.uploads and len(download.unmatched_files) <= 2 * recognised:
            return download
    return None
