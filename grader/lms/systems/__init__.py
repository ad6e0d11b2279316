"""The bulk downloads of course systems. Each module knows how one of them names its files."""

from grader.intake.entries import Entry
from grader.lms.systems import blackboard, canvas, gradescope, moodle
from grader.lms.systems.download import Download


def recognise(entries: list[Entry]) -> Download | None:
    """Canvas comes last, as its names are the least distinctive."""
    for system in (gradescope, moodle, blackboard, canvas):
        download: Download = system.read(entries)
        # A few odd names in a plain folder don't make it a download.
        if download.uploads and len(download.strays) <= 2 * (len(entries) - len(download.strays)):
            return download
    return None
