"""Makes a base image from the machine's own apt sources, for when no registry can be reached."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

from grader.errors import SetupError
from grader.sandbox.base import Announcer

_SOURCES = (Path("/etc/apt/sources.list.d/debian.sources"), Path("/etc/apt/sources.list"))
_ARCHIVE_SETTINGS = re.compile(r"(?im)^Acquire::(?:Check-|https?::Proxy).*")


def write_debian_root(tarball: Path, announce: Announcer) -> None:
    sources = [str(path) for path in _SOURCES if path.is_file()]
    if not sources or platform.freedesktop_os_release().get("ID") != "debian":
        raise SetupError(
            "The base image can't be pulled. Load a Debian image with `docker load`, and name it "
            "as `base_image` in config.yaml."
        )
    if not shutil.which("mmdebstrap"):
        raise SetupError(
            "The base image can't be pulled. Run `apt-get install mmdebstrap`, and grader will "
            "make one from this machine's apt sources."
        )
    settings = subprocess.run(["apt-config", "dump"], capture_output=True, text=True).stdout
    command = [
        "mmdebstrap",
        "--variant=minbase",
        *(f"--aptopt={setting}" for setting in _ARCHIVE_SETTINGS.findall(settings)),
        platform.freedesktop_os_release()["VERSION_CODENAME"],
        str(tarball),
        *sources,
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
