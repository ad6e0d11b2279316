"""Starts and removes containers."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from docker.errors import DockerException
from docker.types import LogConfig

from grader.errors import SetupError
from grader.languages.language import Language
from grader.sandbox.base import MB, Announcer, Image, Limits, Session, Workspace
from grader.sandbox.docker_engine.channel import AttachedChannel
from grader.sandbox.docker_engine.client import LABEL, connect, engine_faults
from grader.sandbox.docker_engine.images import SUPERVISOR_PYTHON, Images
from grader.sandbox.docker_engine.unpacked import toolchain_mounts
from grader.sandbox.supervised import (
    NOBODY,
    PYTHON_ARGUMENTS,
    OpenChannels,
    SupervisedSession,
    scratch_bytes,
)

_SUPERVISOR_MB = 128
_DROPPED_LIMIT = re.compile(r"(?i)limit|discard")


class DockerSandbox:
    name = "docker"

    def __init__(self, base_image: str | None = None) -> None:
        self._api = connect()
        self._images = Images(self._api, base_image)
        self._prepared: dict[str, dict[str, Any]] = {}
        self._channels = OpenChannels()
        self._owner = ""

    def prepare(self, language: Language, announce: Announcer) -> Image:
        image = self._images.ensure(language, announce)
        mounts = toolchain_mounts(self._api, image["Id"], image["GraphDriver"]["Name"], self._owner)
        self._prepared[language.name] = {**image, "Mounts": mounts}
        return Image(image["Id"], self._images.tag(language))

    def is_prepared(self, language: Language) -> bool:
        return self._images.find(language) is not None

    @contextlib.contextmanager
    def open(self, language: Language, workspace: Workspace, ceiling: Limits) -> Iterator[Session]:
        with contextlib.ExitStack() as cleanup:
            with engine_faults("start a container"):
                created = self._create(self._prepared[language.name], workspace, ceiling)
                cleanup.callback(self._remove, created["Id"])
                _refuse_dropped_limits(created.get("Warnings") or [])
                # Attached before it starts, so that nothing that it says is lost.
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                channel = AttachedChannel(self._api.attach_socket(created["Id"], streams))
                cleanup.callback(channel.close)
                cleanup.enter_context(self._channels.holding(channel))
                self._api.start(created["Id"])
            yield SupervisedSession(channel, language, workspace)

    @contextlib.contextmanager
    def claim(self, owner: str) -> Iterator[None]:
        self._owner = owner
        self._sweep()
        try:
            yield
        finally:
            self._sweep()

    def abort(self) -> None:
        self._channels.abort()

    def _create(
        self, image: dict[str, Any], workspace: Workspace, ceiling: Limits
    ) -> dict[str, Any]:
        scratch = scratch_bytes(workspace, ceiling)
        # The supervisor holds each command to its own limit. This is the hard stop behind that,
        # with room for both scratch disks and for the supervisor's copy of the files.
        memory = (ceiling.memory_mb + _SUPERVISOR_MB) * MB + 3 * scratch
        # A volume that the image declares would be writable, and would outlive a case.
        covered = dict.fromkeys(image["Config"].get("Volumes") or (), "ro")
        host_config = self._api.create_host_config(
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
        created: dict[str, Any] = self._api.create_container(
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
        return created

    def _sweep(self) -> None:
        """A container removes itself once it has started, so this finds those that never did."""
        with contextlib.suppress(DockerException, OSError):
            for found in self._api.containers(
                all=True, filters={"label": f"{LABEL}={self._owner}"}
            ):
                self._remove(found["Id"])

    def _remove(self, container: str) -> None:
        # If this fails the container is already going, or the engine has gone and taken it along.
        with contextlib.suppress(DockerException, OSError):
            self._api.remove_container(container, force=True, v=True)


def _refuse_dropped_limits(warnings: list[str]) -> None:
    if dropped := [warning for warning in warnings if _DROPPED_LIMIT.search(warning)]:
        raise SetupError(
            f"The Docker engine can't apply a limit: {' '.join(dropped)}\n"
            "Mend its cgroup settings, or use --sandbox bubblewrap."
        )
