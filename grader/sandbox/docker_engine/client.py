"""The connection to the engine, and its failures in our terms."""

from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import APIError, DockerException
from urllib3.exceptions import HTTPError

from grader.errors import SandboxError, SetupError

LABEL = "search-grader"

_TIMEOUT_SECONDS = 300
_CONNECTIONS = 64


def connect() -> docker.APIClient:
    """The engine that the `docker` command would use."""
    try:
        api = docker.from_env(timeout=_TIMEOUT_SECONDS, max_pool_size=_CONNECTIONS).api
        system = api.version()["Os"]
    except (DockerException, OSError) as error:
        if "PermissionError" in str(error):
            raise SetupError("this user may not use the Docker engine") from error
        raise SetupError("no Docker engine answers") from error
    if system != "linux":
        raise SetupError("the Docker engine is not set to run Linux containers")
    return api


@contextmanager
def engine_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, HTTPError, OSError) as error:
        reason = error.explanation if isinstance(error, APIError) else error
        raise SandboxError(f"Docker could not {doing}: {reason}") from error
