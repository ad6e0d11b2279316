"""Connects to the container engine, and translates its errors into ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import APIError

from grader.util.errors import GraderError, SandboxError, SetupError

LABEL = "search-grader"

_TIMEOUT_SECONDS = 300
_CONNECTIONS = 64


def connect() -> docker.APIClient:
    """Connect to the engine that the `docker` command would use. It may be Podman."""
    try:
        with translate_engine_errors("answer"):
            api = docker.from_env(timeout=_TIMEOUT_SECONDS, max_pool_size=_CONNECTIONS).api
            system = api.version()["Os"]
    except SandboxError as error:
        if "PermissionError" in str(error):
            raise SetupError("this user may not use the Docker engine") from error
        raise SetupError("no Docker engine answers") from error
    if system != "linux":
        raise SetupError("the Docker engine is not set to run Linux containers")
    # The SDK sends all of the user's registry passwords with each build, and fails if a credential
    # helper does. It has no option for this, and our builds use only images that are already here.
    api._set_auth_headers = lambda headers: None  # type: ignore[attr-defined]
    return api


@contextmanager
def translate_engine_errors(action: str) -> Iterator[None]:
    """Turn any failure of a call to the engine into a `SandboxError`.

    `action` completes the message "Docker could not ...". Every exception is caught because the
    SDK's have no common base: it passes on those of urllib3, paramiko and pywin32.
    """
    try:
        yield
    except GraderError:
        raise
    except Exception as error:
        reason = error.explanation if isinstance(error, APIError) else error
        raise SandboxError(f"Docker could not {action}: {reason}") from error
