"""Moodle."""

import re

from grader.lms.system import System
from grader.lms.systems.moodle import download, hand_ins, worksheet

SYSTEM = System(
    name="Moodle",
    read_download=download.read,
    resembles=re.compile(r"_assignsubmission_"),
    expects="Its names start with Full Name_ID_assignsubmission_file.",
    read_gradebook=worksheet.read,
    read_hand_ins=hand_ins.read,
    pack_feedback=download.pack_feedback,
    feedback_help="Import the worksheet first. Then use Upload multiple feedback files in a zip.",
    numbers_participants=True,
)
