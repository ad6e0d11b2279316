"""Runs as `sitecustomize` in the program's own interpreter, and holds it before its first line.

It leaves no trace in the modules, the path or the environment that the program sees.
"""

import os
import sys

_CASES_FD, _FORK_FD = 3, 4
_PR_SET_DUMPABLE = 4

del sys.modules["sitecustomize"]
sys.path.remove(_folder := os.environ.pop("PYTHONPATH"))
del sys.path_importer_cache[_folder]
try:
    __import__("sitecustomize")
    _missing = None
except ModuleNotFoundError as error:
    _missing = error

_usual_modules = set(sys.modules)
_ctypes, _io, _signal, _socket, atexit, gc = map(
    __import__, ["_ctypes", "_io", "_signal", "_socket", "atexit", "gc"]
)
for _name in set(sys.modules) - _usual_modules:
    del sys.modules[_name]
_prctl = _ctypes.dlsym(_ctypes.dlopen(None), "prctl")
_main_globals = vars(sys.modules["__main__"])
_first_loader = _main_globals["__loader__"]
_streams = sys.stdout, sys.stderr
_FILES = (_io.FileIO, _io.BufferedReader, _io.TextIOWrapper)


def _before_the_first_line(frame: object, event: str, argument: object) -> None:
    """A profile function, called once the script is compiled. It returns only in a case."""
    if getattr(frame, "f_globals", None) is not _main_globals:
        # Python sets the script's loader just before it compiles. Code that runs after that may
        # import the student's modules, so the cases must start cold.
        if _main_globals["__loader__"] is not _first_loader:
            os._exit(1)
        return
    sys.setprofile(None)
    os.dup2(1, 2)
    if os.read(_warnings_pipe, 1):
        os._exit(1)
    os.close(_warnings_pipe)
    if _can_end_early:
        gc.freeze()
    _wait_to_be_forked()
    _become_the_case()


def _wait_to_be_forked() -> None:
    # While it is not dumpable, no case can open its memory or its descriptors.
    if _ctypes.call_function(_prctl, (_PR_SET_DUMPABLE, 0, 0, 0, 0)):
        os._exit(1)
    usual_mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
    while True:
        os.write(_CASES_FD, b"ready")
        if not os.read(_FORK_FD, 1):
            os._exit(0)
        # Forking twice makes the case the supervisor's child, as it is after a cold start.
        if not (middle := os.fork()):
            if not (case := os.fork()):
                break
            os.write(_CASES_FD, b"%d" % case)
            os._exit(0)
        os.waitpid(middle, 0)
    os.setsid()
    os.close(_FORK_FD)
    _ctypes.call_function(_prctl, (_PR_SET_DUMPABLE, 1, 0, 0, 0))
    _signal.pthread_sigmask(_signal.SIG_SETMASK, usual_mask)


def _become_the_case() -> None:
    cases = _socket.socket(fileno=_CASES_FD)
    message, [(_, _, descriptors)], _, _ = cases.recvmsg(1 << 16, 64)
    cases.close()
    for number, descriptor in enumerate(memoryview(descriptors).cast("i")):
        os.dup2(descriptor, number)
        os.close(descriptor)
    folder, *arguments = map(os.fsdecode, message.split(b"\0"))
    os.chdir(folder)
    sys.argv += arguments
    getattr(sys, "orig_argv", []).extend(arguments)
    try:
        os.lseek(0, 0, os.SEEK_CUR)
    except OSError:
        # It is a pipe, and sys.stdin remembers that it was opened on a file.
        stdin = _io.open(0, "r", -1, sys.stdin.encoding, sys.stdin.errors, "\n", False)
        stdin.buffer.raw.name = "<stdin>"
        stdin.reconfigure(write_through=getattr(sys.stdin, "write_through", False))
        vars(sys).update(stdin=stdin, __stdin__=stdin)


def _end_early() -> None:
    """Skips freeing the interpreter, which is half of a short case's time, if no one could tell.

    It is the last exit handler. On any doubt, Python ends the program in its usual way.
    """
    try:
        has_its_streams = sys.stdout is _streams[0] and sys.stderr is _streams[1]
        if has_its_streams and _ran_to_its_end() and not _has_finalisers():
            for stream in _streams:
                stream.flush()
            os._exit(0)
    except BaseException:
        pass
    gc.unfreeze()


def _ran_to_its_end() -> bool:
    """Return True if the script ended by reaching its last line.

    Python then removes `__file__` and `__cached__` from its globals, and no other names.
    """
    is_tidied = _main_globals.keys().isdisjoint(["__file__", "__cached__"])
    is_intact = _main_globals.keys() >= {"__name__", "__loader__", "__spec__", "__doc__"}
    return is_tidied and is_intact and "last_value" not in sys.__dict__


def _has_finalisers() -> bool:
    """Whether freeing the program's objects could run its code, or flush a file."""
    objects = gc.get_objects()
    # Looking at a class whose metaclass is the program's own could run the program's code.
    if not {*map(type, map(type, objects))} <= _plain_metaclasses():
        return True
    kinds = {kind for kind in {*map(type, objects)} if hasattr(kind, "__del__")}
    if not kinds <= {*_FILES}:
        return True
    files = [one for one in objects if type(one) in kinds] if kinds else []
    return any(not file.closed and file.writable() for file in files)


def _plain_metaclasses() -> set:  # type: ignore[type-arg]
    modules = sys.modules
    return {type, modules["abc"].ABCMeta, getattr(modules.get("enum"), "EnumType", type)}


# Before this version, importing atexit again would forget our handler.
if _can_end_early := sys.version_info >= (3, 11):
    atexit.register(_end_early)
# Every case has to print the compiler's warnings, so a script that has any starts cold too.
_warnings_pipe, _other_end = os.pipe()
os.dup2(_other_end, 2)
os.close(_other_end)
sys.setprofile(_before_the_first_line)
if _missing:
    raise _missing
