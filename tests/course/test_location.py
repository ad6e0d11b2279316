from pathlib import Path

import pytest

from grader.course.location import find_config
from tests.support import ROOT, write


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
    found = find_config(tmp_path / handed_in, ["three-digits"], warn=lambda _: None)
    assert found == Path(tmp_path / expected if expected else ROOT, "config.yaml")
