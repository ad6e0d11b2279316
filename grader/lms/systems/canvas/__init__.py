"""Canvas."""

import re

from grader.lms.system import System
from grader.lms.systems.canvas import download, feedback, gradebook

SYSTEM = System(
    name="Canvas",
    read_download=download.read,
    resembles=re.compile(r"_LATE_\d+_\d+_|_\d{4,}_\d{6,}_.*\.\w+$"),
    expects="Its files are named NAME_USERID_ATTACHMENTID_FILENAME, with NAME in lower case.",
    has_distinctive_names=False,
    read_gradebook=gradebook.read,
    pack_feedback=feedback.pack,
    feedback_help="Upload it on the assignment's page, with Re-Upload Submissions.",
    flags_late_work=True,
)
