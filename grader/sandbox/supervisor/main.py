"""Answers the host's requests until the host goes away."""

from __future__ import annotations

import os
import sys

from grader.sandbox.supervisor import scratch, wire
from grader.sandbox.supervisor.confinement import confine
from grader.sandbox.supervisor.execution import Executor
from grader.sandbox.supervisor.processes import Launcher


def main() -> None:
    try:
        _serve()
    except EOFError:
        pass
    except Exception as error:
        _send({"error": str(error) or repr(error)}, [])


def _serve() -> None:
    os.umask(0o022)
    settings, _ = _receive()
    confine(settings["processes"], settings["has_namespaces"])
    os.environ.update(settings["environment"])
    disk_used = scratch.bytes_used if settings["has_namespaces"] else scratch.bytes_owned
    launcher = Launcher(settings["warm_hook"])
    executor = Executor(disk_used, settings["stack_dump"], launcher)
    while True:
        _serve_a_program(executor)
        launcher.reset()
        scratch.reset({})
        _send({}, [])


def _serve_a_program(executor: Executor) -> None:
    """Receive a program's files, and run its commands until the host says that it has no more."""
    program, contents = _receive()
    folder = program["folder"]
    built = files = {name: (data, 0o644) for name, data in zip(program["files"], contents)}
    while True:
        request, blobs = _receive()
        if not request:
            return
        stdin, *contents = blobs
        inputs = {
            os.path.normpath(os.path.join(folder, name)): (data, 0o644)
            for name, data in zip(request["files"], contents)
        }
        scratch.reset({**(files if request["keep"] else built), **inputs})
        os.chdir(folder)
        reply, output = executor.run(request, stdin)
        if request["keep"] and reply["exit_status"] == 0 and reply["limit"] is None:
            built = scratch.snapshot()
        _send(reply, output)
        # It would take up memory that the next command may need.
        del output


def _receive() -> tuple[wire.Header, list[bytes]]:
    return wire.receive(sys.stdin.buffer.read, max_bytes=float("inf"))


def _send(header: wire.Header, blobs: list[bytearray]) -> None:
    sys.stdout.buffer.writelines([wire.encode_header(header, blobs), *blobs])
    sys.stdout.buffer.flush()
