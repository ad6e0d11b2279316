"""Builds each language's image when it is first needed.

Start at `Images`. The base image is pulled from a registry. If a Debian base can't be pulled, one
is made from the archive that this machine's apt uses.
"""

import hashlib
import io
import json
import platform
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import docker
from docker import auth
from docker.errors import DockerException, NotFound

from grader.languages.language import Language
from grader.sandbox.base import Announcer
from grader.sandbox.docker_engine.client import translate_engine_errors
from grader.util.errors import SandboxError, SetupError

# Only these are read, because the other files in sources.list.d name archives other than Debian's.
_APT_SOURCE_FILES = (Path("/etc/apt/sources.list.d/debian.sources"), Path("/etc/apt/sources.list"))
# Both this machine and the new image have Debian's keys here.
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_SUITE_ALIASES = ("oldoldstable", "oldstable", "stable", "testing", "unstable", "sid")
_ARCHIVE_SETTINGS = re.compile(r"(?im)^Acquire::(?:Check-|https?::Proxy).*")

_KEPT_OUTPUT_CHARACTERS = 4000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

DEFAULT_BASE = "debian:trixie-slim"
_HOME_MADE_BASE = "search-grader-base"
SUPERVISOR_PYTHON = (
    *("/.supervisor/bin/loader", "--library-path", "/.supervisor/lib"),
    "/.supervisor/bin/python3",
)

_DOCKERFILE = files(__package__).joinpath("Dockerfile").read_bytes()
_DEBIAN_IMAGE = re.compile(r"debian:(?!latest)(?P<release>[a-z]+)(?:-slim)?")


class Images:
    """Finds, pulls and builds the images that programs run in."""

    def __init__(self, api: docker.APIClient, base: str | None) -> None:
        self._api = api
        self._base = base or DEFAULT_BASE

    def find(self, language: Language) -> dict[str, Any] | None:
        """Return the engine's description of the language's image, or None if it is not built."""
        return self._inspect(self.tag(language))

    def ensure(self, language: Language, announce: Announcer) -> dict[str, Any]:
        """Return the engine's description of the language's image, building it if necessary."""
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
        """Return a tag that hashes the image's inputs, so any change to them gets a new image."""
        pinned = self._inspect(language.image) if language.image else None
        toolchain = pinned["Id"] if pinned else language.image
        parts = (_DOCKERFILE, _speed_ups(language), self._base, toolchain)
        digest = hashlib.sha256(repr((parts, sorted(language.packages))).encode()).hexdigest()
        return f"search-grader:{digest[:16]}"

    def base(self, announce: Announcer) -> str:
        """Get the base image and return its name. Make a Debian one if it can't be pulled."""
        debian = _DEBIAN_IMAGE.fullmatch(self._base)
        if not debian:
            return self._pull_if_missing(self._base, announce)
        release = debian["release"]
        home_made = f"{_HOME_MADE_BASE}:{release}"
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
    """Return the shell script that makes the language's toolchain start sooner.

    It is empty if the course has its own image, whose toolchain is left as it is.
    """
    if language.image:
        return ""
    scripts = []
    for package in language.packages:
        script = files(__package__).joinpath(f"speed_ups/{package}.sh")
        if script.is_file():
            scripts.append(script.read_text("utf-8"))
    return "\n".join(scripts)


def pull(api: docker.APIClient, name: str, announce: Announcer) -> None:
    """Pull an image. If the user's credentials can't be read, try without them."""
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
    """Show the progress of a pull, an import or a build, and raise DockerException if it fails.

    The engine reports a failure as one of the events, and not in its HTTP status.
    """
    printed = ""
    for event in events:
        if "errorDetail" in event or "error" in event:
            detail = event.get("errorDetail") or {}
            reason = detail.get("message") or event.get("error") or "it gave no reason"
            # A failed step's own output says more than the engine's summary of it.
            raise DockerException("\n".join(_last_lines(printed)) or reason)
        if chunk := event.get("stream"):
            # An event may end in the middle of a line.
            printed = (printed + chunk)[-_KEPT_OUTPUT_CHARACTERS:]
            if lines := _last_lines(printed):
                announce.detail(lines[-1])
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
    """Return the user's credentials for `registry`, and a note to show if the pull fails.

    If the credentials can't be read, they are empty and the note says why.
    """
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


def write_debian_root(release: str, tarball: Path, announce: Announcer) -> None:
    """Write a minimal system of a Debian release to `tarball`, whichever one this machine runs."""
    system = platform.freedesktop_os_release() if shutil.which("apt-get") else {}
    sources = []
    if system.get("ID") == "debian":
        for path in _APT_SOURCE_FILES:
            sources += sources_for(release, path, system.get("VERSION_CODENAME", ""))
    if not sources:
        raise SetupError(
            "The base image can't be pulled. Load a Debian image with `docker load`, and name it "
            "as `base_image` in config.yaml."
        )
    if not shutil.which("mmdebstrap"):
        raise SetupError(
            "The base image can't be pulled. Run `apt-get install mmdebstrap`, and grader will "
            "make one from this machine's apt sources."
        )
    settings = _output_of("apt-config", "dump")
    command = [
        "mmdebstrap",
        "--variant=minbase",
        *(f"--aptopt={setting}" for setting in _ARCHIVE_SETTINGS.findall(settings)),
        release,
        str(tarball),
        *dict.fromkeys(sources),
    ]
    lines = []
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace"
    ) as process:
        for line in process.stderr or ():
            lines.append(line)
            announce.detail(line)
    if process.returncode:
        raise SetupError(f"mmdebstrap could not make a base image:\n{''.join(lines[-8:])}")


def sources_for(release: str, path: Path, own_release: str) -> list[str]:
    """Return apt lines for `release`, at the addresses that `path` lists for `own_release`."""
    # apt reads the file, so both of its formats work, and disabled entries are left out.
    targets = _output_of(
        *("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"),
        *("-o", f"Dir::Etc::SourceList={path}", "-o", "Dir::Etc::SourceParts=/dev/null"),
        *("Identifier: Packages", "Component: main"),
    )
    sources = []
    for target in dict.fromkeys(targets.splitlines()):
        address, _, suite = target.rpartition(" ")
        name, dash, pocket = suite.partition("-")
        is_remote = address.startswith(("http://", "https://"))
        is_debian = name == own_release or name in _SUITE_ALIASES
        if is_remote and is_debian and pocket in ("", "updates", "security"):
            sources.append(f"deb [signed-by={_KEYRING}] {address} {release}{dash}{pocket} main")
    return sources


def _output_of(*argv: str) -> str:
    return subprocess.run(argv, capture_output=True, text=True).stdout
