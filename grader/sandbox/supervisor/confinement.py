"""Puts the supervisor out of a program's reach, and takes every privilege from the program."""

from __future__ import annotations

import ctypes
import errno
import os
import signal

NOBODY = 65534

_PR_SET_DUMPABLE = 4
_ALLOW = 0x7FFF0000
_FAIL_WITH = 0x00050000
_MASKED_EQUAL = 7

# These make things that outlive a case or escape the memory count, or are kernel attack surface.
_ABSENT_CALLS = (
    *("shmget", "msgget", "semget", "mq_open", "memfd_create", "memfd_secret"),
    *("add_key", "keyctl", "request_key", "setxattr", "lsetxattr", "fsetxattr", "setxattrat"),
    *("ptrace", "bpf", "perf_event_open", "userfaultfd", "io_uring_setup"),
)
# These report success and do nothing, so that a program can starve neither itself nor us.
_IDLE_CALLS = ("setpriority", "ioprio_set", "sched_setscheduler", "sched_setattr")
# These are harmless unless their first argument is our process id.
_AIMED_CALLS = ("prlimit64", "sched_setaffinity")

_libc = ctypes.CDLL(None)


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def protect_supervisor() -> None:
    # The kernel gives process 1 only the signals that it handles. We also rely on being first
    # when we kill "every process", which must never be tried outside a sandbox.
    if os.getpid() != 1:
        raise RuntimeError("the supervisor must be the first process of its own namespace")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.getuid() == 0:
        # We handle files as the program's user, so nothing that it plants can lend it our rights.
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(0, NOBODY, 0)
    _libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    _filter_system_calls()


def become_program() -> None:
    """Call in the child, just before it executes a command."""
    os.setsid()
    os.setresuid(NOBODY, NOBODY, NOBODY)
    _libc.prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
    # When memory runs out, the kernel is to kill the program and not us.
    adjustment = os.open("/proc/self/oom_score_adj", os.O_WRONLY)
    os.write(adjustment, b"1000")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)


def _filter_system_calls() -> None:
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_ALLOW))
    aimed_at_us = ctypes.byref(_Comparison(0, _MASKED_EQUAL, 0xFFFFFFFF, os.getpid()))
    for names, error, condition in (
        (_ABSENT_CALLS, errno.ENOSYS, None),
        (_IDLE_CALLS, 0, None),
        (_AIMED_CALLS, errno.EPERM, aimed_at_us),
    ):
        for name in names:
            number = seccomp.seccomp_syscall_resolve_name(name.encode())
            unknown_to_libseccomp = number == -1
            if not unknown_to_libseccomp and seccomp.seccomp_rule_add_array(
                rules, _FAIL_WITH | error, number, int(condition is not None), condition
            ):
                raise OSError(f"the system call {name} can't be filtered")
    if seccomp.seccomp_load(rules):
        raise OSError("the kernel refused the system call filter")
