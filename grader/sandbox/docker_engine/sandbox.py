"""Starts and removes containers."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from docker.types import HostConfig, LogConfig

from grader.languages.language import Language
from grader.model.runs import MB, Limits
from grader.sandbox.base import Announcer, Image, Session, Workspace
from grader.sandbox.docker_engine.channel import AttachedChannel
from grader.sandbox.docker_engine.client import LABEL, connect, translate_engine_errors
from grader.sandbox.docker_engine.images import SUPERVISOR_PYTHON, Images
from grader.sandbox.docker_engine.limits import check_kernel_limits, check_recorded_limits
from grader.sandbox.docker_engine.unpacked import toolchain_mounts
from grader.sandbox.supervised import (
    NOBODY,
    PYTHON_ARGUMENTS,
    OpenChannels,
    SupervisedSession,
    process_limit,
    scratch_bytes,
)
from grader.util.errors import SandboxError

_SUPERVISOR_MB = 128
# Podman makes these writable in a read-only container, unless something else is mounted there.
_PODMANS_SCRATCH_FOLDERS = ("/run", "/var/tmp")


class DockerSandbox:
    name = "docker"

    def __init__(self, base_image: str | None = None) -> None:
        self._api = connect()
        self._images = Images(self._api, base_image)
        self._prepared: dict[str, dict[str, Any]] = {}
        self._channels = OpenChannels()
        self._owner = ""
        self._kernel_limits_checked = False

    def prepare(self, language: Language, announce: Announcer) -> Image:
        image = self._images.ensure(language, announce)
        mounts = toolchain_mounts(self._api, image, self._owner)
        self._prepared[language.name] = {**image, "Mounts": mounts}
        return Image(image["Id"], self._images.tag(language))

    def is_prepared(self, language: Language) -> bool:
        return self._images.find(language) is not None

    @contextlib.contextmanager
    def open(self, language: Language, workspace: Workspace, ceiling: Limits) -> Iterator[Session]:
        with contextlib.ExitStack() as cleanup:
            with translate_engine_errors("start a container"):
                image = self._prepared[language.name]
                ceiling = replace(ceiling, processes=process_limit(language, workspace, ceiling))
                host_config = self._host_config(image, workspace, ceiling)
                container = self._create(image, host_config)
                cleanup.push(partial(self._remove_after_a_fault, container))
                recorded = self._api.inspect_container(container)["HostConfig"]
                check_recorded_limits(host_config, recorded)
                # Attached before it starts, so that none of its output is lost.
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                channel = AttachedChannel(self._api.attach_socket(container, streams))
                cleanup.callback(channel.close)
                cleanup.enter_context(self._channels.track(channel))
                self._api.start(container)
            session = SupervisedSession(channel, language, workspace)
            if not self._kernel_limits_checked:
                self._kernel_limits_checked = check_kernel_limits(host_config, session, ceiling)
            yield session

    @contextlib.contextmanager
    def claim(self, owner: str) -> Iterator[None]:
        self._owner = owner
        self._remove_leftovers()
        try:
            yield
        finally:
            self._remove_leftovers()

    def abort(self) -> None:
        self._channels.abort()

    def _host_config(
        self, image: dict[str, Any], workspace: Workspace, ceiling: Limits
    ) -> HostConfig:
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
        """Removes our containers that never started. Those that did start remove themselves."""
        with contextlib.suppress(SandboxError), translate_engine_errors("list containers"):
            for found in self._api.containers(
                all=True, filters={"label": f"{LABEL}={self._owner}"}
            ):
                self._remove(found["Id"])

    def _remove_after_a_fault(self, container: str, fault: object, *_: object) -> None:
        """Removes it by force. With no fault, it removes itself sooner, when its stream ends."""
        if fault:
            self._remove(container)

    def _remove(self, container: str) -> None:
        # If this fails the container is already going, or the engine has gone and taken it along.
        with contextlib.suppress(SandboxError), translate_engine_errors("remove a container"):
            self._api.remove_container(container, force=True, v=True)
