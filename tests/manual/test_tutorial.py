"""The tutorial's commands, run for real. tutorial.py says how to update the page."""

from tests.manual.tutorial import PAGE, follow


def test_the_tutorial_shows_what_its_commands_print(docker, tmp_path):
    page = PAGE.read_text("utf-8")
    outcome = follow(page, tmp_path)
    # Only the first run fails, because it has a question to ask.
    assert outcome.failures == ["1: grader run submissions/"], outcome.stderr
    assert outcome.page == page, "To update the page, run: python -m tests.manual.tutorial"

    # Updating the page must not be a way to accept a wrong mark.
    course = tmp_path / "reader/my-course"
    rows = (course / "import.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [float(row.split(",")[-1]) for row in rows] == [10, 7.5, 10]
    assert "divisible by 400" in (course / "results/feedback/leap/ben.html").read_text("utf-8")
