"""Runs each submission in a container of its own.

`DockerSandbox` starts and removes the containers. The rest of this module reads a container's
stream, checks that the engine really applied our limits, and copies the toolchain into volumes on
engines whose own file system is slow.
"""

import contextlib
import json
import socket
import uuid
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import docker
from docker.errors import NotFound
from docker.types import HostConfig, LogConfig, Mount
from docker.utils import socket as frames

from grader.languages.language import Language
from grader.model.runs import MB, Command, Limits
from grader.sandbox.base import Announcer, Cancellation, Image, Session, Workspace
from grader.sandbox.docker_engine.client import LABEL, connect, translate_engine_errors
from grader.sandbox.docker_engine.images import SUPERVISOR_PYTHON, Images
from grader.sandbox.supervised import (
    NOBODY,
    PYTHON_ARGUMENTS,
    SupervisedSession,
    process_limit,
    scratch_bytes,
)
from grader.sandbox.supervisor.capture import Capture
from grader.util.errors import SandboxError, SetupError

_LIMIT_NAMES = {"Memory": "memory", "MemorySwap": "swap", "PidsLimit": "processes"}

# Each limit has one file in cgroup v2 and another in cgroup v1.
_CGROUP_FILES = {
    "/sys/fs/cgroup/memory.max": "Memory",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes": "Memory",
    "/sys/fs/cgroup/pids.max": "PidsLimit",
    "/sys/fs/cgroup/pids/pids.max": "PidsLimit",
}
_READ_FILES_SCRIPT = """\
import json, os, sys
print(json.dumps({path: open(path).read() for path in sys.argv[1:] if os.access(path, os.R_OK)}))
"""

_SLOW_DRIVER = "fuse-overlayfs"
_TOOLCHAIN_FOLDERS = ("/usr", "/.supervisor")

_SUPERVISOR_MB = 128
# Podman makes these writable in a read-only container, unless something else is mounted there.
_PODMANS_SCRATCH_FOLDERS = ("/run", "/var/tmp")


class DockerSandbox:
    name = "docker"

    def __init__(self, base_image: str | None = None) -> None:
        self._api = connect()
        self._images = Images(self._api, base_image)
        self._prepared: dict[str, dict[str, Any]] = {}
        self._owner = ""
        self._kernel_limits_checked = False

    def prepare(self, language: Language, announce: Announcer) -> Image:
        image = self._images.ensure(language, announce)
        mounts = _toolchain_mounts(self._api, image, self._owner)
        self._prepared[language.toolchain_name] = {**image, "Mounts": mounts}
        return Image(image["Id"], self._images.tag(language))

    def is_prepared(self, language: Language) -> bool:
        return self._images.find(language) is not None

    @contextlib.contextmanager
    def open(
        self,
        language: Language,
        workspace: Workspace,
        ceiling: Limits,
        cancellation: Cancellation | None = None,
    ) -> Iterator[Session]:
        with contextlib.ExitStack() as cleanup:
            with translate_engine_errors("start a container"):
                image = self._prepared[language.toolchain_name]
                ceiling = replace(ceiling, processes=process_limit(language, workspace, ceiling))
                host_config = self._host_config(image, workspace, ceiling)
                container = self._create(image, host_config)
                cleanup.push(partial(self._remove_after_a_fault, container))
                recorded = self._api.inspect_container(container)["HostConfig"]
                _check_recorded_limits(host_config, recorded)
                # Attached before it starts, so that none of its output is lost.
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                channel = _AttachedChannel(self._api.attach_socket(container, streams))
                cleanup.callback(channel.close)
                if cancellation:
                    cleanup.enter_context(cancellation.stopping(channel.disconnect))
                self._api.start(container)
            session = SupervisedSession(channel, language, workspace)
            if not self._kernel_limits_checked:
                self._kernel_limits_checked = _check_kernel_limits(host_config, session, ceiling)
            yield session

    @contextlib.contextmanager
    def claim(self, owner: str) -> Iterator[None]:
        self._owner = owner
        self._remove_leftovers()
        try:
            yield
        finally:
            self._remove_leftovers()

    def _host_config(
        self, image: dict[str, Any], workspace: Workspace, ceiling: Limits
    ) -> HostConfig:
        """Return the engine's settings that isolate a container and limit what it may use."""
        scratch = scratch_bytes(workspace, ceiling)
        # The supervisor holds each command to its own limit. This is the hard stop behind that,
        # with room for both scratch disks and for the supervisor's copy of the files.
        memory = (ceiling.memory_mb + _SUPERVISOR_MB) * MB + 3 * scratch
        # A volume that the image declares would be writable, and would outlive a case.
        volumes = (image.get("Config") or {}).get("Volumes") or ()
        covered = dict.fromkeys((*_PODMANS_SCRATCH_FOLDERS, *volumes), "ro")
        return self._api.create_host_config(
            network_mode="none",
            ipc_mode="private",
            read_only=True,
            tmpfs={**covered, "/tmp": f"rw,exec,nosuid,nodev,mode=1777,size={scratch}"},
            mounts=image["Mounts"],
            shm_size=scratch,
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=ceiling.processes + 1,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            init=False,
            log_config=LogConfig(type="none"),
            # The supervisor ends when its stream does, so even a killed grader leaves nothing.
            auto_remove=True,
        )

    def _create(self, image: dict[str, Any], host_config: HostConfig) -> str:
        created = self._api.create_container(
            image["Id"],
            entrypoint=list(SUPERVISOR_PYTHON),
            command=list(PYTHON_ARGUMENTS),
            user=f"{NOBODY}:{NOBODY}",
            working_dir="/",
            hostname="sandbox",
            stdin_open=True,
            network_disabled=True,
            use_config_proxy=False,
            healthcheck={"test": ["NONE"]},
            labels={LABEL: self._owner},
            host_config=host_config,
        )
        return str(created["Id"])

    def _remove_leftovers(self) -> None:
        """Remove our containers that never started. Those that did start remove themselves."""
        with contextlib.suppress(SandboxError), translate_engine_errors("list containers"):
            for found in self._api.containers(
                all=True, filters={"label": f"{LABEL}={self._owner}"}
            ):
                self._remove(found["Id"])

    def _remove_after_a_fault(self, container: str, fault: object, *_: object) -> None:
        """Remove the container by force if the session ended with an exception.

        `ExitStack` passes the exception's type as `fault`. If there was none, it is quicker to let
        the container remove itself when its stream ends.
        """
        if fault:
            self._remove(container)

    def _remove(self, container: str) -> None:
        # If this fails the container is already going, or the engine has gone and taken it along.
        with contextlib.suppress(SandboxError), translate_engine_errors("remove a container"):
            self._api.remove_container(container, force=True, v=True)


class _AttachedChannel:
    """A `Channel` over a container's attached stream.

    The engine mixes stdout and stderr in that stream. It sends them in frames, each with an 8-byte
    header that says which of the two it belongs to, and how long it is.
    """

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # The SDK wraps a plain socket in a read-only object, but not TLS, ssh or a named pipe.
        self._socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)
        self._left_in_frame = 0
        self._stderr = Capture()

    def write(self, data: bytes) -> None:
        with _as_os_error():
            self._socket.sendall(data)

    def read(self, max_bytes: int) -> bytes:
        while not self._left_in_frame:
            header = self._read_exactly(8)
            size = int.from_bytes(header[4:], "big")
            if header[0] == frames.STDOUT:
                self._left_in_frame = size
            else:
                self._stderr.add(self._read_exactly(size))
        data = self._receive(min(max_bytes, self._left_in_frame))
        self._left_in_frame -= len(data)
        return data

    def disconnect(self) -> None:
        with contextlib.suppress(OSError), _as_os_error():
            self._socket.shutdown(socket.SHUT_RDWR)

    def stderr_tail(self) -> str:
        return bytes(self._stderr).decode(errors="replace")[-500:]

    def close(self) -> None:
        self.disconnect()
        # Closing the response closes the stream, and gives its connection back to the pool.
        with contextlib.suppress(OSError), _as_os_error():
            getattr(self._attached, "_response", self._attached).close()

    def _receive(self, max_bytes: int) -> bytes:
        with _as_os_error():
            return bytes(self._socket.recv(max_bytes))

    def _read_exactly(self, size: int) -> bytes:
        """Read `size` bytes. The SDK's reader polls first, and so misses what TLS has buffered."""
        data = b""
        while len(data) < size:
            part = self._receive(size - len(data))
            if not part:
                raise EOFError("the container ended")
            data += part
        return data


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    """Turn any stream's errors into OSError. Named pipes and ssh raise errors of their own."""
    try:
        yield
    except Exception as error:
        raise OSError(str(error)) from error


def _check_recorded_limits(asked: dict[str, Any], recorded: dict[str, Any]) -> None:
    """Raise SetupError if the engine's record of a container lacks a limit that we asked for.

    An engine drops the limits that it can't apply.
    """
    _raise_if_dropped([key for key in _LIMIT_NAMES if recorded.get(key) != asked[key]])


def _check_kernel_limits(asked: dict[str, Any], session: Session, ceiling: Limits) -> bool:
    """Raise SetupError if the container's own cgroup files lack a limit that we asked for.

    Rootless Podman can record a limit and still not apply it. Return False if the check could not
    run within `ceiling`, so that it is tried again in the next container.
    """
    argv = (*SUPERVISOR_PYTHON, "-I", "-S", "-c", _READ_FILES_SCRIPT, *_CGROUP_FILES)
    run = session.run(Command(argv, ceiling))
    if not run.succeeded:
        return False
    dropped = []
    for path, value in json.loads(run.stdout).items():
        key = _CGROUP_FILES[path]
        if value.strip() == "max" or int(value) > asked[key]:
            dropped.append(key)
    _raise_if_dropped(dropped)
    return True


def _raise_if_dropped(dropped: list[str]) -> None:
    if dropped:
        names = " or ".join(_LIMIT_NAMES[key] for key in dropped)
        raise SetupError(
            f"The container engine can't apply a limit on {names}.\n"
            "Fix its cgroup settings (a rootless engine needs cgroup v2 and systemd), "
            "or use --sandbox bubblewrap."
        )


def _toolchain_mounts(api: docker.APIClient, image: dict[str, Any], owner: str) -> list[Mount]:
    """Return mounts that serve the toolchain from volumes, if the engine's file system is slow.

    Rootless engines often use fuse-overlayfs. There, every file that a program opens goes through a
    user process, and no two containers share a cache. A volume is a plain folder, so is faster.
    """
    # An engine that keeps its images in containerd has no graph driver.
    if (image.get("GraphDriver") or {}).get("Name") != _SLOW_DRIVER:
        return []
    with translate_engine_errors("unpack an image"):
        volumes = _finished_copy(api, image["Id"]) or _copy_toolchain(api, image["Id"], owner)
    return [Mount(folder, name, read_only=True, no_copy=True) for folder, name in volumes.items()]


def _finished_copy(api: docker.APIClient, image: str) -> dict[str, str] | None:
    """Return the volume for each toolchain folder, or None if there is no complete copy."""
    try:
        marker_volume = api.inspect_volume(_marker_volume_name(image))
    except NotFound:
        return None
    volumes: dict[str, str] = json.loads(marker_volume["Labels"][LABEL])
    try:
        # A volume that has been pruned comes back empty, and without its label, on its next use.
        if all(api.inspect_volume(name).get("Labels") for name in volumes.values()):
            return volumes
    except NotFound:
        pass
    api.remove_volume(marker_volume["Name"], force=True)
    return None


def _copy_toolchain(api: docker.APIClient, image: str, owner: str) -> dict[str, str]:
    """Copy the image's toolchain folders into new volumes, and return the volume for each.

    An empty marker volume, whose label lists the others, is made last. That way, a partial copy is
    never used.
    """
    volumes = {
        folder: f"{_marker_volume_name(image)}-{uuid.uuid4().hex[:8]}"
        for folder in _TOOLCHAIN_FOLDERS
    }
    mounts = [Mount(folder, name, labels={LABEL: ""}) for folder, name in volumes.items()]
    # The engine fills a new volume from the image when it creates a container that mounts it.
    filler = api.create_container(
        image, "true", labels={LABEL: owner}, host_config=api.create_host_config(mounts=mounts)
    )
    api.remove_container(filler["Id"], v=True)
    api.create_volume(_marker_volume_name(image), labels={LABEL: json.dumps(volumes)})
    return volumes


def _marker_volume_name(image: str) -> str:
    return f"{LABEL}-{image.rpartition(':')[2][:16]}"
