"""Copies an image's toolchain into volumes, where the engine's own file system is slow.

Under fuse-overlayfs, which rootless engines often use, each file that a program opens is a trip
through a user process, and no two containers share a cache. A volume is a plain folder.
"""

import json
import uuid
from typing import Any

import docker
from docker.errors import NotFound
from docker.types import Mount

from grader.sandbox.docker_engine.client import LABEL, translate_engine_errors

_SLOW_DRIVER = "fuse-overlayfs"
_FOLDERS = ("/usr", "/.supervisor")


def toolchain_mounts(api: docker.APIClient, image: dict[str, Any], owner: str) -> list[Mount]:
    # An engine that keeps its images in containerd has no graph driver.
    if (image.get("GraphDriver") or {}).get("Name") != _SLOW_DRIVER:
        return []
    with translate_engine_errors("unpack an image"):
        volumes = _finished_copy(api, image["Id"]) or _copy(api, image["Id"], owner)
    return [Mount(folder, name, read_only=True, no_copy=True) for folder, name in volumes.items()]


def _marker_volume_name(image: str) -> str:
    return f"{LABEL}-{image.rpartition(':')[2][:16]}"


def _finished_copy(api: docker.APIClient, image: str) -> dict[str, str] | None:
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


def _copy(api: docker.APIClient, image: str, owner: str) -> dict[str, str]:
    """Copies the toolchain. An empty marker volume is made last, so a partial copy is not used."""
    volumes = {
        folder: f"{_marker_volume_name(image)}-{uuid.uuid4().hex[:8]}" for folder in _FOLDERS
    }
    mounts = [Mount(folder, name, labels={LABEL: ""}) for folder, name in volumes.items()]
    # The engine fills a new volume from the image when it creates a container that mounts it.
    filler = api.create_container(
        image, "true", labels={LABEL: owner}, host_config=api.create_host_config(mounts=mounts)
    )
    api.remove_container(filler["Id"], v=True)
    api.create_volume(_marker_volume_name(image), labels={LABEL: json.dumps(volumes)})
    return volumes
