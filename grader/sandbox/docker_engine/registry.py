"""Pulls images, and follows the engine's progress messages."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import docker
from docker import auth
from docker.errors import DockerException

from grader.sandbox.base import Announcer
from grader.sandbox.docker_engine.client import translate_engine_errors
from grader.util.errors import SandboxError

_KEPT_CHARACTERS = 4000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def pull(api: docker.APIClient, name: str, announce: Announcer) -> None:
    """Pulls an image. If the user's credentials can't be read, it tries without them."""
    announce.step(f"Pulling {name}")
    with translate_engine_errors(f"pull the image {name}"):
        registry, path = auth.resolve_repository_name(name)
    credentials, note = _credentials(registry)
    try:
        with translate_engine_errors(f"pull the image {name}"):
            # Podman may refuse a name with no registry, or look for it in another one.
            events = api.pull(
                f"{registry}/{path}", stream=True, decode=True, auth_config=credentials
            )
            follow(events, announce)
    except SandboxError as error:
        raise SandboxError(f"{error}{note}") from error


def follow(events: Iterable[dict[str, Any]], announce: Announcer) -> None:
    """Shows a pull's, import's or build's progress. A failure comes as an event, not a status."""
    printed = ""
    for event in events:
        if "errorDetail" in event or "error" in event:
            detail = event.get("errorDetail") or {}
            reason = detail.get("message") or event.get("error") or "it gave no reason"
            # A failed step's own output says more than the engine's summary of it.
            raise DockerException("\n".join(_last_lines(printed)) or reason)
        if chunk := event.get("stream"):
            # An event may end in the middle of a line.
            printed = (printed + chunk)[-_KEPT_CHARACTERS:]
            for line in _last_lines(printed)[-1:]:
                announce.detail(line)
        elif "status" in event:
            progress = event.get("progressDetail") or {}
            status = event["status"]
            if progress.get("total"):
                status += f" {progress.get('current', 0) / progress['total']:.0%}"
            announce.detail(status)


def _last_lines(printed: str) -> list[str]:
    lines = (line.strip() for line in _COLOUR.sub("", printed).splitlines())
    return list(filter(None, lines))[-5:]


def _credentials(registry: str) -> tuple[dict[str, Any], str]:
    """Returns the user's credentials, or else none and a note to show if the pull then fails."""
    try:
        # The SDK warns of a missing credential helper, and then raises an error for it too.
        with (
            warnings.catch_warnings(action="ignore"),
            translate_engine_errors("read your credentials"),
        ):
            return auth.load_config().resolve_authconfig(registry) or {}, ""
    except SandboxError as error:
        return {}, (
            f"\nIt was tried without logging in. {error}\n"
            "Put the credential helper on PATH, or remove it from Docker's config.json."
        )
