"""Makes a Debian base image from the machine's own archive, for when no registry can be reached."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

from grader.sandbox.base import Announcer
from grader.util.errors import SetupError

# Other files in sources.list.d name other people's archives.
_SOURCES = (Path("/etc/apt/sources.list.d/debian.sources"), Path("/etc/apt/sources.list"))
# Both this machine and the new image have Debian's keys here.
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_SUITE_ALIASES = ("oldoldstable", "oldstable", "stable", "testing", "unstable", "sid")
_ARCHIVE_SETTINGS = re.compile(r"(?im)^Acquire::(?:Check-|https?::Proxy).*")


def write_debian_root(release: str, tarball: Path, announce: Announcer) -> None:
    """Writes a minimal system of that Debian release, whichever release this machine runs."""
    system = platform.freedesktop_os_release() if shutil.which("apt-get") else {}
    sources = []
    if system.get("ID") == "debian":
        for path in _SOURCES:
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
    """Returns apt lines for `release`, at the addresses from which `path` gets `own_release`."""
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
