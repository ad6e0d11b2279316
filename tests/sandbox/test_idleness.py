"""Waiting for a slow disk is not idling. The disk here is a real FUSE file system of our own."""

import contextlib
import ctypes
import os
import stat
import struct
import tempfile
import threading
import time

import pytest

from grader.languages.builtin import PYTHON
from grader.model.runs import Command, Limit, Limits
from grader.sandbox import bubblewrap as bubblewrap_module
from grader.sandbox.base import Workspace

LIMITS = Limits(cpu_seconds=0.1)
SLOW_SECONDS = 2
CONTENTS = b"data"
ROOT, FILE = 1, 2
# The kernel's requests, from linux/fuse.h.
LOOKUP, FORGET, GETATTR, OPEN, READ, INIT, INTERRUPT, BATCH_FORGET = 1, 2, 3, 14, 15, 26, 36, 42
NOT_IMPLEMENTED = -38
DETACH = 2


def attributes(node):
    mode = stat.S_IFDIR | 0o555 if node == ROOT else stat.S_IFREG | 0o444
    return struct.pack("6Q10I", node, len(CONTENTS), 1, 0, 0, 0, 0, 0, 0, mode, 1, 0, 0, 0, 4096, 0)


def serve(device, slow_request):
    """Answer the kernel until the file system is unmounted. Every name is one small file."""
    with contextlib.suppress(OSError):
        while request := os.read(device, 1 << 20):
            _, kind, number, node = struct.unpack_from("2I2Q", request)
            if kind in (FORGET, INTERRUPT, BATCH_FORGET):
                continue
            if kind == slow_request:
                time.sleep(SLOW_SECONDS)
            # The first flag asks for reads in the background, as a real disk's are.
            reply = {
                INIT: struct.pack("4I2HI", 7, 22, 4096, 1, 0, 0, 4096),
                LOOKUP: struct.pack("4Q2I", FILE, 0, 60, 60, 0, 0) + attributes(FILE),
                GETATTR: struct.pack("Q2I", 60, 0, 0) + attributes(node),
                OPEN: bytes(16),
                READ: CONTENTS,
            }.get(kind, b"")
            header = struct.pack("IiQ", 16 + len(reply), 0 if reply else NOT_IMPLEMENTED, number)
            # The program may have been stopped meanwhile.
            with contextlib.suppress(FileNotFoundError):
                os.write(device, header + reply)


@contextlib.contextmanager
def slow_disk(slow_request):
    libc = ctypes.CDLL(None)
    if os.getuid() != 0 or not os.path.exists("/dev/fuse"):
        pytest.skip("only root can mount a FUSE file system")
    # A sandbox has a /tmp of its own, which would hide one there.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, open("/dev/fuse", "r+b", 0) as file:
        options = f"fd={file.fileno()},rootmode=40000,user_id=0,group_id=0,allow_other"
        if libc.mount(b"slow", folder.encode(), b"fuse", 0, options.encode()):
            pytest.skip("a FUSE file system can't be mounted here")
        threading.Thread(target=serve, args=(file.fileno(), slow_request), daemon=True).start()
        try:
            yield folder
        finally:
            libc.umount2(folder.encode(), DETACH)


@pytest.mark.parametrize("slow_request", [OPEN, READ], ids=["asleep", "uninterruptible"])
def test_waiting_for_a_slow_disk_is_not_idling(bubblewrap, monkeypatch, slow_request):
    with slow_disk(slow_request) as folder:
        paths = (*bubblewrap_module._SYSTEM_PATHS, folder)
        monkeypatch.setattr(bubblewrap_module, "_SYSTEM_PATHS", paths)
        with type(bubblewrap)().open(PYTHON, Workspace(), LIMITS) as session:
            run = session.run(Command(("cat", f"{folder}/file"), LIMITS))
    assert (run.limit, run.stdout) == (None, CONTENTS)


@pytest.mark.parametrize("slow_request", [OPEN, READ], ids=["asleep", "uninterruptible"])
def test_a_prompt_is_found_after_a_wait_for_a_slow_disk(bubblewrap, monkeypatch, slow_request):
    with slow_disk(slow_request) as folder:
        paths = (*bubblewrap_module._SYSTEM_PATHS, folder)
        monkeypatch.setattr(bubblewrap_module, "_SYSTEM_PATHS", paths)
        code = f"open('{folder}/file', 'rb').read(); print(input('Number? '))"
        command = Command(("python3", "-c", code), LIMITS, stdin=b"7\n", drops_prompts=True)
        with type(bubblewrap)().open(PYTHON, Workspace(), LIMITS) as session:
            assert session.run(command).stdout == b"7\n"


def test_waiting_for_its_own_sleeping_child_is_idling(sandbox):
    # After vfork, the parent is in the same state as one that waits for a disk.
    code = "import ctypes; libc = ctypes.PyDLL(None); libc.vfork(); libc.sleep(600)"
    limits = Limits(cpu_seconds=0.5)
    with sandbox.open(PYTHON, Workspace(), limits) as session:
        assert session.run(Command(("python3", "-c", code), limits)).limit is Limit.IDLE
