"""Each upload has an identity of its own, which keeps its time and its decisions apart."""

import re
import shutil

import pytest

from tests.record.test_attempts import CONFIG, DEADLINE, RIGHT, WRONG, decide, score
from tests.support import codes, results, write

FIRST_ON_CANVAS, LATE_ON_CANVAS = "ada_101_5001_Double.py", "ada_LATE_101_5002_Double.py"
ON_MOODLE = "Ada_101_assignsubmission_file/Double.py"


@pytest.fixture
def mark(grader):
    """Mark these files as a download, with 101's time if it is given. Return the exit status."""
    write(".", {"reference.py": RIGHT, "config.yaml": CONFIG % DEADLINE})
    write("testcases/double", {"1.in": "1\n", "2.in": "2\n"})

    def mark(files=None, *, time=None, add=False):
        folder, options = "one-more" if add else "submissions", ["--add"] if add else []
        if files:
            shutil.rmtree(folder, ignore_errors=True)
            write(folder, files)
        if time:
            write(".", {"times.csv": f"id,submitted_at\n101,2027-03-{time} 10:00\n"})
            options += ["--times", "times.csv"]
        run = grader("run", folder, "--config", "config.yaml", "--sandbox", "bubblewrap", *options)
        return run.exit_code

    return mark


def on_blackboard(day, source, name="Double.py"):
    return {f"Lab_ada_attempt_2027-03-{day}-10-00-00_{name}": source}


def test_the_same_files_after_the_cut_off_are_another_attempt(mark):
    mark(on_blackboard(10, RIGHT))
    assert (mark(on_blackboard(20, RIGHT)), score()) == (0, 2)


def test_withdrawing_an_upload_leaves_another_with_the_same_files(mark):
    mark(on_blackboard(10, WRONG) | on_blackboard(11, RIGHT) | on_blackboard(14, RIGHT))
    assert score() == 1.8
    decide("{withdraw: {reason: uploaded again by mistake}}")
    assert (mark(), score()) == (0, 2)


def test_a_decision_about_the_work_holds_when_the_same_files_come_again(mark):
    mark(on_blackboard(10, RIGHT))
    decide("{mark: {score: 1, reason: copied}}")
    assert (mark(on_blackboard(11, RIGHT)), score()) == (0, 1)


def test_a_report_that_arrives_by_itself_reopens_a_decision(mark):
    mark(on_blackboard(10, RIGHT))
    decide("{mark: {score: 1, reason: no report}}")
    assert mark(on_blackboard(11, "%PDF", "report.pdf")) == 1
    assert "stale-override" in codes(results()["ada"])


def test_a_new_program_reopens_a_decision_although_the_same_report_follows_it(mark, grader):
    mark(on_blackboard("01", WRONG) | on_blackboard("02", "%PDF", "report.pdf"))
    seen = re.search(r"about: (\S+)", grader("show", "ada").output)[1]
    decide(f"{{mark: {{score: 0, reason: a constant, about: '{seen}'}}}}")
    assert mark() == 0
    assert mark(on_blackboard("03", RIGHT) | on_blackboard("04", "%PDF", "report.pdf")) == 1


def test_an_added_uploads_time_is_not_given_to_the_earlier_one(mark):
    mark({FIRST_ON_CANVAS: RIGHT}, time=10)
    mark({LATE_ON_CANVAS: WRONG}, time=20, add=True)
    assert (mark(time=20), score("101")) == (0, 2)


def test_a_time_that_came_before_its_upload_is_asked_about(mark):
    mark({ON_MOODLE: RIGHT}, time=20)
    assert (mark({ON_MOODLE: WRONG}, time=20), score("101")) == (1, 2)


@pytest.mark.parametrize(
    "downloads",
    [
        # Each is the program, the day in the file of times, and the mark or None for a question.
        pytest.param(
            [(RIGHT, 10, 2), (RIGHT, 20, 2), (RIGHT, 20, 2)], id="again after the cut-off"
        ),
        pytest.param([(RIGHT, 10, 2), (RIGHT, 20, 2), (WRONG, 20, 2)], id="a too late time first"),
        pytest.param([(WRONG, 10, 1), (WRONG, 13, None), (RIGHT, 13, 1.9)], id="a late time first"),
        pytest.param([(WRONG, 10, 1), (WRONG, 11, None), (RIGHT, 11, 2)], id="a good time first"),
        pytest.param([(WRONG, 10, 1), (RIGHT, 10, None), (RIGHT, 13, 1.9)], id="late files first"),
        pytest.param(
            [(WRONG, 10, 1), (RIGHT, 10, None), (RIGHT, 20, 1)], id="too late files first"
        ),
        pytest.param([(WRONG, 10, 1), (RIGHT, 13, 1.9), (WRONG, 13, 1.9)], id="the old zip again"),
        pytest.param([(RIGHT, 13, 1.9), (RIGHT, 12, 2), (RIGHT, 12, 2)], id="an earlier time"),
        pytest.param(
            [(WRONG, 10, 1), (RIGHT, 10, None), (RIGHT, 13, 1.9), (RIGHT, 13, 1.9)],
            id="a corrected time holds",
        ),
    ],
)
def test_moodles_files_and_times_are_paired_or_asked_about(mark, downloads):
    marks = []
    for program, day, _ in downloads:
        status = mark({ON_MOODLE: program}, time=day)
        marks.append(None if status == 1 else score("101"))
    assert marks == [expected for _, _, expected in downloads]


@pytest.mark.parametrize(("second", "day", "expected"), [(RIGHT, 10, 1.9), (WRONG, 13, 0.95)])
def test_the_marker_says_how_late_a_doubtful_upload_was(mark, second, day, expected):
    mark({ON_MOODLE: WRONG}, time=10)
    assert mark({ON_MOODLE: second}, time=day) == 1
    decide("{late: {days: 1, reason: checked in Moodle}}", id="101")
    assert (mark(time=day), score("101")) == (0, expected)


def test_an_upload_that_came_before_its_time_is_asked_about(mark):
    mark({FIRST_ON_CANVAS: WRONG}, time=10)
    assert mark({LATE_ON_CANVAS: RIGHT}, time=10) == 1
    assert (mark(time=13), score("101")) == (0, 1.9)


def test_an_older_canvas_download_does_not_displace_a_newer_attempt(mark):
    mark({"ada_101_5002_Double.py": RIGHT})
    mark({FIRST_ON_CANVAS: WRONG})
    assert score("101") == 2


def test_adding_a_plain_copy_of_an_upload_keeps_its_time(mark):
    mark(on_blackboard(20, RIGHT))
    mark({"ada/Double.py": RIGHT}, add=True)
    assert score() == 0


def test_each_attempt_can_have_its_own_days_late(mark, grader):
    mark({"ada_LATE_101_5001_Double.py": WRONG})
    mark({LATE_ON_CANVAS: RIGHT})
    first, second = re.findall(r"(\S+)  no time", grader("show", "101").output)
    answers = f"{{days: 1, about: {first}, reason: x}}, {{days: 9, about: {second}, reason: x}}"
    decide(f"{{late: [{answers}]}}", id="101")
    assert (mark(), score("101")) == (0, 0.95)


def test_days_late_that_could_mean_two_attempts_are_refused(mark):
    mark(on_blackboard(14, WRONG) | on_blackboard(25, RIGHT))
    decide("{late: {days: 0, reason: ill for two days}}")
    assert (mark(), score()) == (2, 0.9)


def test_a_main_file_is_chosen_only_for_the_attempts_that_have_it(mark):
    mark(on_blackboard(10, WRONG))
    mark(on_blackboard(11, WRONG, "x.py") | on_blackboard(11, RIGHT, "y.py"))
    decide("{recipe: {main: y.py}}")
    assert (mark(), score()) == (0, 2)
    assert (mark(on_blackboard(12, WRONG)), score(), codes(results()["ada"])) == (0, 1, [])
    decide("{recipe: {main: mistyped.py}}")
    assert mark() == 2


def test_an_added_upload_brings_its_extension(mark, grader):
    def worksheet(status, day):
        header = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission)"
        row = f'Participant 101,Ada,"{status}",,2.00,"{day} March 2027, 10:00 AM"'
        write(".", {"sheet.csv": f"{header}\n{row}\n"})
        return "--times", "sheet.csv", "--config", "config.yaml", "--sandbox", "bubblewrap"

    write(".", {f"class/{ON_MOODLE}": WRONG, f"one-more/{ON_MOODLE}": RIGHT})
    grader("run", "class", *worksheet("Submitted for grading", "Wednesday, 10"))
    extended = "Submitted for grading - Extension granted until: Sunday, 21 March 2027, 11:59 PM"
    added = grader("run", "one-more", "--add", *worksheet(extended, "Saturday, 20"))
    assert (added.exit_code, score("101")) == (0, 2)
