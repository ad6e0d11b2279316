from pathlib import Path

import pytest

from grader.course.location import HandedIn, find_config
from tests.support import ROOT, SAMPLES, course_with, write


@pytest.mark.parametrize(
    ("configs", "handed_in", "working_directory", "expected"),
    [
        (["course", "."], "course/submissions", ".", "course"),
        (["elsewhere"], "course/submissions", "elsewhere", "elsewhere"),
        ([], "course/submissions", ".", None),
        (["course/submissions"], "course/submissions", "course/submissions", None),
        (["course", "course/submissions/ada"], "course/submissions/ada/src", ".", "course"),
        (["course/submissions/ada"], "course/submissions/ada", "course/submissions/ada", None),
    ],
)
def test_which_course_applies(
    tmp_path, monkeypatch, configs, handed_in, working_directory, expected
):
    write(tmp_path, {f"{folder}/config.yaml": "" for folder in configs})
    (tmp_path / handed_in).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(tmp_path / working_directory)
    found = find_config(HandedIn(tmp_path / handed_in), ["three-digits"], warn=lambda _: None)
    assert found == Path(tmp_path / expected if expected else ROOT, "config.yaml")


@pytest.mark.parametrize("is_a_cohort", [True, False])
def test_a_config_beside_a_download_is_the_markers(tmp_path, is_a_cohort):
    write(tmp_path, {"config.yaml": "", "work.zip": ""})
    found = find_config(HandedIn(tmp_path / "work.zip", is_a_cohort), [], warn=lambda _: None)
    assert found.parent == (tmp_path if is_a_cohort else ROOT)


def test_a_course_that_the_packaged_one_outranks_is_named(grader):
    course_with({})
    refusal = grader("check", SAMPLES / "three-digits/python-right")
    assert (refusal.exit_code, "--config config.yaml" in " ".join(refusal.output.split())) == (
        2,
        True,
    )
