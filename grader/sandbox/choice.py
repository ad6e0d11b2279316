"""Turns `--sandbox` into a sandbox. `auto` never falls back on running unsandboxed."""

from collections.abc import Callable, Iterable
from pathlib import Path

from grader.errors import SetupError
from grader.sandbox.base import Sandbox
from grader.sandbox.bubblewrap import BubblewrapSandbox
from grader.sandbox.docker_engine.sandbox import DockerSandbox
from grader.sandbox.host import HostSandbox

WHAT_TO_INSTALL = (
    "Install and start Docker (on Debian: apt-get install docker.io), or install bubblewrap and "
    "the compilers (apt-get install bubblewrap python3 default-jdk-headless g++ octave)."
)


def choose_sandbox(
    name: str, base_image: str | None, private: Iterable[Path], warn: Callable[[str], None]
) -> Sandbox:
    if name == "none":
        warn("There is no sandbox: the programs can do anything that you can.")
        return HostSandbox()
    reasons = []
    if name in ("auto", "docker"):
        try:
            return DockerSandbox(base_image)
        except SetupError as error:
            reasons.append(str(error))
    if name in ("auto", "bubblewrap"):
        try:
            sandbox = BubblewrapSandbox(private)
        except SetupError as error:
            reasons.append(str(error))
        else:
            if reasons:
                warn(f"Using bubblewrap and this machine's toolchains, because {reasons[0]}.")
            return sandbox
    raise SetupError(f"There is no sandbox: {', and '.join(reasons)}.\n{WHAT_TO_INSTALL}")
