"""Protects the supervisor from programs, and restricts programs with rlimits and seccomp."""

from __future__ import annotations

import ctypes
import errno
import os
import resource
import signal

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_EVERY_PROCESS = -1
_NETWORK_FAMILIES = (2, 10)
_ALLOW = 0x7FFF0000
_FAIL_WITH = 0x00050000
_MASKED_EQUAL = 7

# These make things that outlive a case or escape the memory count, or are kernel attack surface.
_BLOCKED_CALLS = (
    *("shmget", "msgget", "semget", "mq_open", "memfd_create", "memfd_secret"),
    *("add_key", "keyctl", "request_key", "setxattr", "lsetxattr", "fsetxattr", "setxattrat"),
    *("ptrace", "bpf", "perf_event_open", "userfaultfd", "io_uring_setup"),
)
# These report success and do nothing, so that a program can starve neither itself nor us.
_NO_OP_CALLS = ("setpriority", "ioprio_set", "sched_setscheduler", "sched_setattr")
# These are harmless unless their first argument is our process id.
_CALLS_WITH_A_TARGET_PID = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open"),
    *("prlimit64", "sched_setaffinity"),
)

_libc = ctypes.CDLL(None)


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def confine(processes: int | None, has_namespaces: bool) -> None:
    """Applies the rlimits and the system call filter, which programs inherit.

    `processes` is for a sandbox with no process limit of its own.
    """
    # We kill "every process" after a case, so every process that we can signal must be ours. The
    # host ensures that with a namespace, or else with a user who has no others.
    if 0 in os.getresuid() or (has_namespaces and os.getpid() != 1):
        raise RuntimeError("the supervisor is not alone, or is root")
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # This closes our memory and our streams to other processes of the same user.
    _libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    # One byte is too little for a core file. Unlike 0, it also stops a piped crash handler.
    _set_rlimit(resource.RLIMIT_CORE, 1)
    _set_rlimit(resource.RLIMIT_NOFILE, 1024)
    _set_rlimit(resource.RLIMIT_STACK, 64 * 1024 * 1024)
    if processes:
        _set_rlimit(resource.RLIMIT_NPROC, processes + 1)
    _filter_system_calls(has_namespaces)


def _set_rlimit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(kind, (value, value))


def protect_this_process() -> None:
    """Stops this process's descendants from aiming a signal or a limit at it."""
    pid = os.getpid()
    _refuse([(_CALLS_WITH_A_TARGET_PID, errno.EPERM, pid), (("kill",), errno.EPERM, -pid)])


def _filter_system_calls(has_namespaces: bool) -> None:
    refusals: list[tuple[tuple[str, ...], int, int | None]] = [
        (_BLOCKED_CALLS, errno.ENOSYS, None),
        (_NO_OP_CALLS, 0, None),
        (_CALLS_WITH_A_TARGET_PID, errno.EPERM, os.getpid()),
    ]
    if not has_namespaces:
        refusals += [(("kill",), errno.EPERM, ours) for ours in (_EVERY_PROCESS, -os.getpgrp())]
        refusals += [(("socket",), errno.EAFNOSUPPORT, family) for family in _NETWORK_FAMILIES]
    _refuse(refusals)


def _refuse(refusals: list[tuple[tuple[str, ...], int, int | None]]) -> None:
    """Load a filter that makes some system calls fail.

    Each refusal has the calls' names, the error to give, and the first argument to match, if any.
    """
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_ALLOW))
    for names, error, first_argument in refusals:
        condition = None
        if first_argument is not None:
            low_bits = 0xFFFFFFFF
            condition = ctypes.byref(
                _Comparison(0, _MASKED_EQUAL, low_bits, first_argument & low_bits)
            )
        for name in names:
            number = seccomp.seccomp_syscall_resolve_name(name.encode())
            unknown_to_libseccomp = number == -1
            if not unknown_to_libseccomp and seccomp.seccomp_rule_add_array(
                rules, _FAIL_WITH | error, number, int(condition is not None), condition
            ):
                raise OSError(f"the system call {name} can't be filtered")
    if seccomp.seccomp_load(rules):
        raise OSError("the kernel refused the system call filter")
