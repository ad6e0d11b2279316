"""Everything that a run writes in its output folder."""

from pathlib import Path

from grader.course.course import Course
from grader.marking.results import Results
from grader.reports.html.pages import write_pages
from grader.reports.junit import write_junit
from grader.reports.marks_csv import write_marks
from grader.reports.results_json import write_results


def write_reports(results: Results, course: Course, folder: Path) -> None:
    write_results(results, folder)
    write_marks(results, folder)
    write_junit(results, folder)
    write_pages(results, course, folder)
