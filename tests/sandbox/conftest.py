import contextlib
import itertools
import os
import stat

import docker as sdk
import pytest

from grader.languages.builtin import PYTHON
from grader.sandbox.docker_engine.client import connect
from grader.sandbox.docker_engine.sandbox import DockerSandbox
from tests.conftest import required
from tests.sandbox.podman import podman_service
from tests.support import Silence

ORDINARY = 54321
SANDBOXES = list(itertools.product(["docker", "bubblewrap"], ["root", "ordinary user"]))


@contextlib.contextmanager
def as_an_ordinary_user(groups):
    before = os.getgroups()
    os.setgroups(groups)
    os.setresgid(ORDINARY, ORDINARY, 0)
    os.setresuid(ORDINARY, ORDINARY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
        os.setgroups(before)


class OpenedByAnOrdinaryUser:
    """Only the sandbox's part is done as that user, who may not be able to read this checkout."""

    def __init__(self, sandbox, groups):
        self._groups = groups
        with as_an_ordinary_user(groups):
            self._sandbox = type(sandbox)()
            self._sandbox.prepare(PYTHON, Silence())

    def __getattr__(self, name):
        return getattr(self._sandbox, name)

    @contextlib.contextmanager
    def open(self, *arguments):
        with contextlib.ExitStack() as stack:
            with as_an_ordinary_user(self._groups):
                session = stack.enter_context(self._sandbox.open(*arguments))
            yield session


@pytest.fixture(scope="session")
def podman_host(docker):
    """The address of a Podman that has the Python image. Copying it is quicker than a build."""
    with contextlib.ExitStack() as stack:
        host = required(lambda: stack.enter_context(podman_service()))
        image = connect().get_image(docker.prepare(PYTHON, Silence()).recipe)
        list(sdk.APIClient(host, timeout=300).load_image(image))
        yield host


@pytest.fixture(scope="session")
def podman(podman_host):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", podman_host)
        sandbox = DockerSandbox()
    sandbox.prepare(PYTHON, Silence())
    return sandbox


@pytest.fixture(params=SANDBOXES, ids=" as ".join)
def sandbox(request, monkeypatch):
    name, user = request.param
    is_root = os.getuid() == 0
    if user == "root" and not is_root:
        pytest.skip("the tests are not run as root")
    sandbox = request.getfixturevalue(name)
    if user == "root" or not is_root:
        return sandbox
    groups = []
    if sandbox.name == "docker":
        socket = os.stat("/var/run/docker.sock")
        if not socket.st_mode & stat.S_IWGRP:
            pytest.skip("this engine is for root alone")
        groups = [socket.st_gid]
        monkeypatch.setenv("HOME", "/nonexistent")
    return OpenedByAnOrdinaryUser(sandbox, groups)
