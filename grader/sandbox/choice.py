"""Turns the `--sandbox` option into a sandbox."""

from collections.abc import Callable, Iterable
from pathlib import Path

from grader.sandbox.base import Sandbox
from grader.sandbox.bubblewrap import BubblewrapSandbox, bubblewrap_advice
from grader.sandbox.docker_engine.sandbox import DockerSandbox
from grader.sandbox.host import HostSandbox
from grader.util.errors import SetupError

_ENGINE_ADVICE = (
    "To use Docker, install and start it (on Debian: apt-get install docker.io). "
    "To use Podman, set DOCKER_HOST to its socket."
)


def choose_sandbox(
    name: str, base_image: str | None, private: Iterable[Path], warn: Callable[[str], None]
) -> Sandbox:
    """Return the sandbox called `name`, or raise SetupError with advice on setting one up.

    `auto` tries Docker and then bubblewrap. It never falls back on running without a sandbox.
    """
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
    lines = [f"There is no sandbox: {', and '.join(reasons)}."]
    if name != "bubblewrap":
        lines.append(_ENGINE_ADVICE)
    if name != "docker":
        lines.append(bubblewrap_advice())
    raise SetupError("\n".join(lines))
