"""Copies an image's toolchain into volumes, on an engine whose own file system is slow."""

import json
import uuid
from typing import Any

import docker
from docker.errors import NotFound
from docker.types import Mount

from grader.sandbox.docker_engine.client import LABEL, translate_engine_errors

_SLOW_DRIVER = "fuse-overlayfs"
_TOOLCHAIN_FOLDERS = ("/usr", "/.supervisor")


def toolchain_mounts(api: docker.APIClient, image: dict[str, Any], owner: str) -> list[Mount]:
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
