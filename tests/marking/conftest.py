import pytest


@pytest.fixture
def run(grader, bubblewrap):
    """Marks the working directory's submissions/."""
    return lambda *options: grader("run", "submissions", "--sandbox", "bubblewrap", *options)
