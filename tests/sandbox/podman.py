"""A Podman service that shares no socket, storage or settings with the machine's own."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.dask_cluster import eventually
from grader.util.errors import SetupError

# Podman's default ulimits can be higher than a CI machine lets it set.
SETTINGS = """
[containers]
base_hosts_file = "none"
http_proxy = false
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
events_logger = "file"
"""


@contextlib.contextmanager
def podman_service():
    """Yields the value for DOCKER_HOST."""
    if not shutil.which("podman"):
        raise SetupError("Podman is not installed")
    # pytest's own folders have paths too long for Podman's sockets.
    with tempfile.TemporaryDirectory(prefix="podman-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        settings, socket, log = folder / "containers.conf", folder / "socket", folder / "log"
        settings.write_text(SETTINGS)
        environment = {**os.environ, "CONTAINERS_CONF": str(settings)}
        podman = [
            "podman",
            "--storage-driver=overlay",
            "--storage-opt=overlay.skip_mount_home=true",
        ]
        for option in ("root", "runroot", "tmpdir", "network-config-dir"):
            podman.append(f"--{option}={folder / option}")
        if os.getuid() == 0:
            podman.append("--cgroup-manager=cgroupfs")
        serve = [*podman, "system", "service", "--time=0", f"unix://{socket}"]
        with (
            log.open("w") as stderr,
            subprocess.Popen(serve, env=environment, stderr=stderr) as service,
        ):
            try:
                eventually(lambda: socket.exists() or service.poll() is not None)
                if service.poll() is not None:
                    raise SetupError(f"Podman did not start: {log.read_text()}")
                yield f"unix://{socket}"
            finally:
                service.terminate()
                subprocess.run(
                    [*podman, "rmi", "--all", "--force"], env=environment, capture_output=True
                )
