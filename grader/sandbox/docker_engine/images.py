"""Builds each language's image on first need."""

import hashlib
import io
import json
import re
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import docker
from docker.errors import NotFound

from grader.languages.language import Language
from grader.sandbox.base import Announcer
from grader.sandbox.docker_engine.client import translate_engine_errors
from grader.sandbox.docker_engine.debian_base import write_debian_root
from grader.sandbox.docker_engine.registry import follow, pull
from grader.util.errors import SandboxError

DEFAULT_BASE = "debian:trixie-slim"
HOME_MADE_BASE = "search-grader-base"
SUPERVISOR_PYTHON = (
    *("/.supervisor/bin/loader", "--library-path", "/.supervisor/lib"),
    "/.supervisor/bin/python3",
)

_DOCKERFILE = files(__package__).joinpath("Dockerfile").read_bytes()
_DEBIAN_IMAGE = re.compile(r"debian:(?!latest)(?P<release>[a-z]+)(?:-slim)?")


class Images:
    def __init__(self, api: docker.APIClient, base: str | None) -> None:
        self._api = api
        self._base = base or DEFAULT_BASE

    def find(self, language: Language) -> dict[str, Any] | None:
        """The language's image as the engine describes it, if it has been built."""
        return self._inspect(self.tag(language))

    def ensure(self, language: Language, announce: Announcer) -> dict[str, Any]:
        if language.image:
            self._pull_if_missing(language.image, announce)
        if image := self.find(language):
            return image
        base = self.base(announce)
        announce.step(f"Building the image for {language.name}")
        arguments = {
            "BASE": base,
            "TOOLCHAIN": language.image or base,
            "PACKAGES": " ".join(language.packages),
            "SPEED_UPS": _speed_ups(language),
        }
        with translate_engine_errors(f"build the image for {language.name}"):
            events = self._api.build(
                fileobj=io.BytesIO(_DOCKERFILE),
                tag=self.tag(language),
                buildargs=arguments,
                network_mode="host",
                rm=True,
                forcerm=True,
                decode=True,
            )
            follow(events, announce)
            return dict(self._api.inspect_image(self.tag(language)))

    def tag(self, language: Language) -> str:
        """Returns a tag that hashes the image's inputs, so any change to them gets a new image."""
        pinned = self._inspect(language.image) if language.image else None
        toolchain = pinned["Id"] if pinned else language.image
        parts = (_DOCKERFILE, _speed_ups(language), self._base, toolchain)
        digest = hashlib.sha256(repr((parts, sorted(language.packages))).encode()).hexdigest()
        return f"search-grader:{digest[:16]}"

    def base(self, announce: Announcer) -> str:
        """Returns the base image's name. A Debian release that can't be pulled is made here."""
        debian = _DEBIAN_IMAGE.fullmatch(self._base)
        if not debian:
            return self._pull_if_missing(self._base, announce)
        release = debian["release"]
        home_made = f"{HOME_MADE_BASE}:{release}"
        for name in (self._base, home_made):
            if self._inspect(name):
                return name
        try:
            return self._pull_if_missing(self._base, announce)
        except SandboxError:
            announce.step("No registry answers, so the base image is being made from apt's sources")
        with tempfile.TemporaryDirectory() as folder:
            tarball = Path(folder, "root.tar")
            write_debian_root(release, tarball, announce)
            with translate_engine_errors("import the base image"):
                reply = self._api.import_image_from_file(str(tarball), repository=home_made)
                follow(map(json.loads, reply.splitlines()), announce)
        return home_made

    def _pull_if_missing(self, name: str, announce: Announcer) -> str:
        if not self._inspect(name):
            pull(self._api, name, announce)
        return name

    def _inspect(self, name: str) -> dict[str, Any] | None:
        with translate_engine_errors(f"look for the image {name}"):
            try:
                return dict(self._api.inspect_image(name))
            except NotFound:
                return None


def _speed_ups(language: Language) -> str:
    """The shell script that makes our toolchain start sooner. A course's image is left as it is."""
    scripts = []
    for package in () if language.image else language.packages:
        script = files(__package__).joinpath(f"speed_ups/{package}.sh")
        if script.is_file():
            scripts.append(script.read_text("utf-8"))
    return "\n".join(scripts)
