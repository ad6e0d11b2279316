"""Makes a course whose markers are halfway through a class's reports. Everyone is made up."""

import random
from pathlib import Path

from benchmarks.stored import fill_store, keep_only_runs, student_id
from benchmarks.workload import GRADER, measure
from grader.review.decisions_file import DecisionsFile, Entry
from tests.reports.sample_pdfs import report_pdf

ASSIGNMENT = "three-digits"
# The first is the coordinator, who marks a section like the others.
MARKERS = ("ann", "bo", "cam", "dev", "eva", "fin", "gil", "hal", "ida", "jun")
LEVELS = ("Clear", "Sound", "Thin")
TICKS = ("no-table", "no-units", "too-long")
REPORT = "report.pdf"
REPORT_PAGES = 5

_CONFIG = """\
term: {weights: {three-digits: 100}, late_days: 2}
assignments:
  three-digits:
    line_hints: false
    items:
      report:
        points: 8
        levels:
          Clear: {points: 8, text: It compares all six strategies.}
          Sound: {points: 6, text: It compares most of the strategies.}
          Thin: {points: 3, text: 'It describes the strategies, and compares none.'}
        comments:
          no-table: {points: -1, text: There is no table of results.}
          no-units: {points: -0.5, text: The chart has no units.}
          too-long: {points: -0.5, text: It is over the limit on length.}
      style: 2
"""
_WORDS = "the table shows that this search expands fewer nodes but your text does not say why"


def lay_out_term(folder: Path, students: int) -> None:
    """Write the course, with a stored run of every case for each student, and invite everybody."""
    chance = random.Random(0)
    fill_store(folder, students)
    # Otherwise the first few students would have an earlier attempt, without a report.
    keep_only_runs(folder)
    (folder / "config.yaml").write_text(_CONFIG)
    for upload in (folder / "submissions").iterdir():
        title = f"Six searches, by {upload.name.partition('_')[0]}"
        (upload / REPORT).write_bytes(report_pdf(title, REPORT_PAGES))

    rows = ["id,name,email,role,section"]
    for number in range(students):
        # Moodle's download has no ids, so its submissions are matched by these names.
        section = number % len(MARKERS)
        rows.append(f"s{number},Student {number},s{number}@example.org,student,T{section}")
    (folder / "overrides").mkdir()
    for section, marker in enumerate(MARKERS):
        role = "marker" if section else "coordinator"
        rows.append(f"{marker},{marker.title()},{marker}@example.org,{role},T{section}")
        done = map(student_id, range(section, students // 2, len(MARKERS)))
        entries = {(ASSIGNMENT, id): _finished_entry(chance) for id in done}
        DecisionsFile(folder / "overrides", marker).update(entries)
    (folder / "people.csv").write_text("\n".join(rows))
    measure([GRADER, "invite", "--url", "http://127.0.0.1"], folder)


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS.split(), k=words))


def _finished_entry(chance: random.Random) -> Entry:
    """Return one student's two item marks and two comments, one of them pinned to the report."""
    report = {
        "level": chance.choice(LEVELS),
        "comments": [chance.choice(TICKS)],
        "reason": sentence(chance, 20),
    }
    pin = {"file": REPORT, "page": str(chance.randint(1, REPORT_PAGES)), "x": "40", "y": "30"}
    return {
        "items": {"report": report, "style": {"score": "2"}},
        "comments": [{**pin, "text": sentence(chance, 10)}, {"text": sentence(chance, 15)}],
    }
