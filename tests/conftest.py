import contextlib
import fcntl
import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from grader.cli import main
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.sandbox.bubblewrap import BubblewrapSandbox
from grader.sandbox.docker_engine.sandbox import DockerSandbox
from grader.util.errors import SetupError
from tests.support import Silence

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# As in the `grader` command, whose objects mostly stay alive.
gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """One cache for this run's test processes, which starts empty."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


def required(make):
    try:
        return make()
    except SetupError as error:
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must test with the real thing, but {error}")
        pytest.skip(str(error))


@contextlib.contextmanager
def building_images():
    """Take turns with the other test processes, so that each image is built once."""
    with Path(tempfile.gettempdir(), f"grader-test-images-{os.getuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.fixture(scope="session")
def docker():
    sandbox = required(DockerSandbox)
    with building_images():
        for language in BUILTIN_LANGUAGES.values():
            if not language.optional:
                sandbox.prepare(language, Silence())
    return sandbox


@pytest.fixture(scope="session")
def bubblewrap():
    return required(BubblewrapSandbox)


@pytest.fixture(params=["docker", "bubblewrap"])
def sandbox(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def browser():
    # The run on the oldest libraries has no browser tests, and no Playwright.
    from playwright.sync_api import sync_playwright

    def chromium():
        if not (path := shutil.which("chromium")):
            raise SetupError("chromium is not installed")
        return path

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=required(chromium))


@pytest.fixture
def grader(tmp_path, monkeypatch):
    """Calls the command line from an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def run(grader, bubblewrap):
    """Marks the working directory's submissions/."""
    return lambda *options: grader("run", "submissions", "--sandbox", "bubblewrap", *options)


def pytest_addoption(parser):
    parser.addoption(
        "--quick",
        action="store_true",
        help="leave out the tests that need a sandbox, a browser or an install, and long sweeps",
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--quick"):
        return
    quick, others = [], []
    for item in items:
        needs_a_real_part = {"docker", "bubblewrap", "sandbox", "browser"} & set(item.fixturenames)
        (others if needs_a_real_part or item.get_closest_marker("slow") else quick).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = quick
