"""Other engines and systems, played by the real engine and SDK with their replies changed."""

import io
import json
import os
import shutil
from dataclasses import replace

import docker as sdk
import pytest

from grader.languages.builtin import PYTHON
from grader.model.runs import Command, Limits
from grader.sandbox import bubblewrap
from grader.sandbox.base import Workspace
from grader.sandbox.choice import choose_sandbox
from grader.sandbox.docker_engine.client import connect
from grader.sandbox.docker_engine.images import follow, pull
from grader.sandbox.docker_engine.sandbox import DockerSandbox
from grader.sandbox.supervised import NOBODY, piped
from grader.util.errors import SandboxError, SetupError
from tests.support import RIGHT_PYTHON, Silence, course_with, results, write


def change_reply(monkeypatch, method, change):
    real = getattr(sdk.APIClient, method)
    monkeypatch.setattr(sdk.APIClient, method, lambda *a, **k: change(real(*a, **k)))


@pytest.fixture
def pulls(monkeypatch):
    """Records each pull and replies with `events`. No registry is asked."""

    def fake(api, name, **options):
        fake.asked.append((name, options["auth_config"]))
        return fake.events

    fake.asked, fake.events = [], []
    monkeypatch.setattr(sdk.APIClient, "pull", fake)
    return fake


@pytest.mark.usefixtures("docker")
class TestDocker29:
    @pytest.fixture(autouse=True)
    def _newer_replies(self, monkeypatch):
        def image(reply):
            config = {key: value for key, value in reply["Config"].items() if value}
            return {"Id": reply["Id"], "RepoTags": reply["RepoTags"], "Config": config}

        def events(replies):
            for reply in replies:
                yield {key: value for key, value in reply.items() if key != "error"}

        change_reply(monkeypatch, "inspect_image", image)
        change_reply(monkeypatch, "build", events)

    def test_it_marks(self, grader):
        course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
        assert grader("run", "submissions", "--sandbox", "docker").exit_code == 0
        assert results()["ada"]["score"] == 2

    def test_a_failed_build_says_why(self, docker):
        image = docker.prepare(PYTHON, Silence()).recipe
        language = replace(PYTHON, image=image, packages=("absent",))
        with pytest.raises(SandboxError, match=r"(?s)could not build the image.*\nE: "):
            DockerSandbox().prepare(language, Silence())

    def test_a_line_may_come_in_several_events(self, pulls):
        chunks = ["\x1b[91mE\x1b[0m", "\x1b[91m: no such\x1b[0m", " package\n"]
        pulls.events = [*({"stream": chunk} for chunk in chunks), {"error": "it failed"}]
        with pytest.raises(SandboxError, match="E: no such package"):
            pull(connect(), "gcc:14", Silence())

    def test_a_failed_pull_says_why(self, pulls):
        pulls.events = [{"status": "Pulling"}, {"errorDetail": {"message": "no space left"}}]
        with pytest.raises(SandboxError, match="no space left"):
            pull(connect(), "gcc:14", Silence())


@pytest.mark.parametrize(
    ("name", "full_name"),
    [
        ("debian:trixie-slim", "docker.io/debian:trixie-slim"),
        ("course/python@sha256:00", "docker.io/course/python@sha256:00"),
        ("registry.example:5000/python:3", "registry.example:5000/python:3"),
    ],
)
def test_a_pull_names_its_registry(docker, pulls, name, full_name):
    pull(connect(), name, Silence())
    assert pulls.asked[0][0] == full_name


@pytest.mark.usefixtures("docker")
class TestCredentials:
    @pytest.fixture
    def configure(self, tmp_path, monkeypatch):
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        return lambda **config: write(tmp_path, {"config.json": json.dumps(config)})

    def test_a_login_is_used(self, configure, pulls):
        configure(auths={"registry.example": {"auth": "YWRhOnB3"}})
        pull(connect(), "registry.example/python", Silence())
        assert pulls.asked[0][1]["username"] == "ada"

    @pytest.mark.filterwarnings("error")
    def test_a_public_image_is_pulled_without_the_helper(self, configure, pulls):
        configure(credsStore="absent")
        pull(connect(), "gcc:14", Silence())
        assert pulls.asked == [("docker.io/gcc:14", {})]

    def test_a_private_image_names_the_missing_helper(self, configure, pulls):
        configure(credsStore="absent")
        pulls.events = [{"error": "access denied"}]
        with pytest.raises(SandboxError, match=r"(?s)access denied.*docker-credential-absent"):
            pull(connect(), "course/python", Silence())

    def test_a_build_needs_no_helper(self, configure, docker):
        configure(credsStore="absent")
        recipe = f"FROM {docker.prepare(PYTHON, Silence()).id}".encode()
        events = list(connect().build(fileobj=io.BytesIO(recipe), decode=True))
        follow(events, Silence())
        assert "Successfully built" in str(events)


class PipeError(Exception):
    """Like `pywintypes.error`, it is not an OSError."""


class NamedPipe:
    """A real stream that fails as the SDK's `NpipeSocket` does."""

    def __init__(self, attached):
        self._attached, self.is_broken, self._is_closed = attached, False, False

    def __getattr__(self, name):
        if name not in ("settimeout", "sendall", "recv"):
            raise AttributeError(name)
        if self.is_broken:
            raise PipeError(109, name, "The pipe has been ended.")
        return getattr(self._attached._sock, name)

    def shutdown(self, how):
        if self._is_closed:
            raise RuntimeError("Can not reuse socket after connection was closed.")
        self.close()

    def close(self):
        self._is_closed = True
        self._attached._response.close()


class TestWindows:
    def test_a_dead_pipe_is_a_sandbox_error(self, docker, monkeypatch):
        pipes = []
        change_reply(
            monkeypatch, "attach_socket", lambda real: pipes.append(NamedPipe(real)) or pipes[0]
        )
        with docker.open(PYTHON, Workspace(), Limits()) as session:
            assert session.run(Command(("true",), Limits())).succeeded
            pipes[0].is_broken = True
            with pytest.raises(SandboxError, match="The pipe has been ended"):
                session.run(Command(("true",), Limits()))

    def test_an_engine_that_has_gone_is_a_sandbox_error(self, docker, monkeypatch):
        def ended(*_, **__):
            raise PipeError(109, "ReadFile", "The pipe has been ended.")

        monkeypatch.setattr(sdk.APIClient, "send", ended)
        with (
            pytest.raises(SandboxError, match="could not start a container"),
            docker.claim("nobody"),
            docker.open(PYTHON, Workspace(), Limits()),
        ):
            pass


@pytest.mark.parametrize(("setting", "is_blamed"), [("1\n", True), ("0\n", False)])
def test_apparmor_is_named_when_it_restricts_bubblewrap(tmp_path, monkeypatch, setting, is_blamed):
    write(tmp_path, {"setting": setting})
    os.symlink(shutil.which("false"), tmp_path / "bwrap")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(bubblewrap, "_APPARMOR_RESTRICTION", tmp_path / "setting")
    with pytest.raises(SetupError) as raised:
        choose_sandbox("bubblewrap", None, [], print)
    assert ("apparmor_parser" in str(raised.value)) == is_blamed
    assert "install bubblewrap" not in str(raised.value)


def test_a_sandbox_that_dies_is_reported_by_the_end_of_its_stderr():
    script = "seq 1000 >&2; echo 'the real reason' >&2"
    with piped(["sh", "-c", script], NOBODY, None) as channel:
        assert channel.read(1) == b""
        tail = channel.stderr_tail()
    assert tail.endswith("1000\nthe real reason\n")
    assert len(tail) == 500
