"""Runs submissions in containers, and checks that the engine really applies our limits.

Starting a container costs more than all of a small program's cases. So while a class is being
marked, a container that has finished with one program is emptied and given the next. That is the
same cleaning that keeps one case from the next.
"""

import contextlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from docker.types import HostConfig, LogConfig

from grader.languages.language import Language
from grader.model.runs import MB, Command, Limits
from grader.sandbox.base import Announcer, Cancellation, Image, Session, Workspace
from grader.sandbox.docker_engine.channel import AttachedChannel
from grader.sandbox.docker_engine.client import LABEL, connect, translate_engine_errors
from grader.sandbox.docker_engine.images import SUPERVISOR_PYTHON, Images
from grader.sandbox.docker_engine.volumes import toolchain_mounts
from grader.sandbox.supervised import (
    NOBODY,
    PYTHON_ARGUMENTS,
    SupervisedSession,
    Supervisor,
    process_limit,
    scratch_bytes,
)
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

_MAX_IDLE_CONTAINERS = 6
_SUPERVISOR_MB = 128
# Podman makes these writable in a read-only container, unless something else is mounted there.
_PODMANS_SCRATCH_FOLDERS = ("/run", "/var/tmp")


@dataclass(frozen=True)
class _Container:
    """A running container."""

    id: str
    purpose: tuple[str, HostConfig, Language]
    """Its image's id, its limits and its language. A program can reuse it only if all are equal."""
    channel: AttachedChannel
    supervisor: Supervisor


class DockerSandbox:
    name = "docker"

    def __init__(self, base_image: str | None = None) -> None:
        self._api = connect()
        self._images = Images(self._api, base_image)
        self._prepared: dict[str, dict[str, Any]] = {}
        self._owner = ""
        self._kernel_limits_checked = False
        self._idle: list[_Container] = []
        """The emptied containers that are waiting for another program, oldest first."""
        self._max_idle = 0
        self._idle_lock = threading.Lock()

    def prepare(self, language: Language, announce: Announcer) -> Image:
        image = self._images.ensure(language, announce)
        mounts = toolchain_mounts(self._api, image, self._owner)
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
        ceiling = replace(ceiling, processes=process_limit(language, workspace, ceiling))
        with translate_engine_errors("start a container"):
            image = self._prepared[language.toolchain_name]
            host_config = self._host_config(image, workspace, ceiling)
        container = self._take_idle((image["Id"], host_config, language))
        container = container or self._start(image, host_config, language)
        try:
            with (cancellation or Cancellation()).stopping(container.channel.disconnect):
                session = SupervisedSession(container.supervisor, workspace)
                if not self._kernel_limits_checked:
                    is_checked = _check_kernel_limits(host_config, session, ceiling)
                    self._kernel_limits_checked = is_checked
                yield session
                is_reusable = self._max_idle > 0 and _has_ended_cleanly(session)
        except BaseException:
            container.channel.close()
            self._remove(container.id)
            raise
        if is_reusable:
            with self._idle_lock:
                self._idle.append(container)
            self._close_surplus()
        else:
            # It removes itself when its stream ends, which is quicker than waiting for that.
            container.channel.close()

    @contextlib.contextmanager
    def claim(self, owner: str) -> Iterator[None]:
        self._owner = owner
        self._remove_leftovers()
        self._max_idle = _MAX_IDLE_CONTAINERS
        try:
            yield
        finally:
            self._max_idle = 0
            self._close_surplus()
            self._remove_leftovers()

    def _start(
        self, image: dict[str, Any], host_config: HostConfig, language: Language
    ) -> _Container:
        with contextlib.ExitStack() as on_failure:
            with translate_engine_errors("start a container"):
                id = self._create(image, host_config)
                on_failure.callback(self._remove, id)
                _check_recorded_limits(host_config, self._api.inspect_container(id)["HostConfig"])
                # Attached before it starts, so that none of its output is lost.
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                channel = AttachedChannel(self._api.attach_socket(id, streams))
                on_failure.callback(channel.close)
                self._api.start(id)
            supervisor = Supervisor(channel, language)
            on_failure.pop_all()
        return _Container(id, (image["Id"], host_config, language), channel, supervisor)

    def _take_idle(self, wanted: tuple[str, HostConfig, Language]) -> _Container | None:
        """Return an idle container that is just like a new one would be, if there is one."""
        with self._idle_lock:
            for container in self._idle:
                if container.purpose == wanted:
                    self._idle.remove(container)
                    break
            else:
                return None
        # The engine may have been restarted meanwhile, so try the container on an empty program.
        with contextlib.suppress(SandboxError):
            SupervisedSession(container.supervisor, Workspace()).end()
            return container
        container.channel.close()
        return None

    def _close_surplus(self) -> None:
        with self._idle_lock:
            while len(self._idle) > self._max_idle:
                self._idle.pop(0).channel.close()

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

    def _remove(self, container: str) -> None:
        # If this fails the container is already going, or the engine has gone and taken it along.
        with contextlib.suppress(SandboxError), translate_engine_errors("remove a container"):
            self._api.remove_container(container, force=True, v=True)


def _has_ended_cleanly(session: SupervisedSession) -> bool:
    try:
        session.end()
    except SandboxError:
        return False
    return True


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
