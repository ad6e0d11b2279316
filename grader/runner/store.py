"""Stores runs in SQLite, so that nothing has to run twice.

A run is reused only under the same two keys: the job's (see `job_key`) and the command's. A fault
of ours is never stored. The store's lock also guards the whole output folder.
"""

import contextlib
import io
import json
import sqlite3
import sys
import threading
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path

from grader.model.runs import BuildFailure, Limit, Run, Toolchain
from grader.runner.job import Job
from grader.sandbox.base import SANDBOX_REVISION
from grader.util.errors import GraderError, SetupError
from grader.util.files import read_format
from grader.util.hashing import digest

FILE_NAME = "runs.sqlite"
FORMAT = 2

_CHUNK_BYTES = 1 << 16
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE runs (job TEXT, command TEXT, outcome BLOB NOT NULL, PRIMARY KEY (job, command));
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class StoreInUseError(SetupError):
    """Another grader holds the lock on the output folder."""


class DamagedStoreError(SetupError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged. Add --fresh to set it aside and run everything again."
        )


def job_key(owner: tuple[str | None, str], job: Job, sandbox: str, toolchain: Toolchain) -> str:
    """Return a hash of all that can affect a job's runs, apart from their own commands."""
    return digest(
        owner,
        job.workspace.files,
        job.workspace.folder,
        [build.command.key for build in job.builds],
        job.language.environment,
        (sandbox, SANDBOX_REVISION, toolchain.version, toolchain.image, toolchain.libraries),
    )


@contextlib.contextmanager
def open_store(folder: Path, *, fresh: bool = False, wait: float = 0) -> Iterator["RunStore"]:
    """Open and lock the store, waiting for up to `wait` seconds if it is in use.

    With `fresh`, a damaged store is renamed and a new one is started.
    """
    path = folder / FILE_NAME
    try:
        store = RunStore(path, verify=fresh, wait=wait)
    except DamagedStoreError:
        if not fresh:
            raise
        path.replace(_name_for_damaged(path))
        path.with_name(f"{FILE_NAME}-wal").unlink(missing_ok=True)
        store = RunStore(path)
    with contextlib.closing(store):
        yield store


class SharedStore:
    """Lets several threads use a folder's store together. It is locked only while one does."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._lock = threading.Lock()
        self._store: RunStore | None = None
        self._users = 0

    @contextlib.contextmanager
    def opened(self, wait: float = 0) -> Iterator["RunStore"]:
        """Open the store, waiting for up to `wait` seconds if another process has it."""
        with self._lock:
            store = self._store = self._store or RunStore(self._path, wait=wait)
            self._users += 1
        try:
            yield store
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._store = None
                    store.close()


class RunStore:
    """An open, locked database of runs. It also keeps small named values, with `get` and `put`."""

    def __init__(self, path: Path, *, verify: bool = False, wait: float = 0) -> None:
        self._path = path
        self._one_at_a_time = threading.RLock()
        with self._translate_errors(), contextlib.ExitStack() as on_failure:
            _make_private(path)
            self._db = sqlite3.connect(path, wait, isolation_level=None, check_same_thread=False)
            on_failure.callback(self._db.close)
            # The lock lasts until we close or die, so a killed grader leaves none behind.
            self._db.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;"
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            )
            if verify and self._db.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                raise DamagedStoreError(path)
            version = read_format(self._db, path, FORMAT)
            if not version:
                self._db.executescript(_SCHEMA)
            elif version < FORMAT:
                # Format 1 differs only in that its runs don't say which build worked.
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
            self._db.execute("SELECT job, command, outcome FROM runs LIMIT 0")
            self._db.execute("INSERT OR IGNORE INTO facts VALUES ('id', ?)", [uuid.uuid4().hex])
            on_failure.pop_all()

    @property
    def id(self) -> str:
        """Return a name that tells this store from one that is made after it has been deleted."""
        return self.get("id") or ""

    @property
    def owner(self) -> str:
        """Return a name that no other running grader has, even one with a copy of this folder."""
        return digest(self.id, str(self._path.resolve()))

    def get(self, name: str) -> str | None:
        with self._translate_errors():
            row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def put(self, name: str, value: str) -> None:
        with self._translate_errors():
            self._db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])

    def runs_so_far(self) -> int:
        """Return the latest run's number. A run that is saved again gets a new number."""
        with self._translate_errors():
            return self._db.execute("SELECT max(rowid) FROM runs").fetchone()[0] or 0

    def commands_run(self, job: str, after: int = 0) -> set[str]:
        """Return the keys of a job's stored commands, ignoring runs numbered up to `after`."""
        with self._translate_errors():
            query = "SELECT command FROM runs WHERE job = ? AND rowid > ?"
            # A whole class has the same commands, so one copy of each key will do.
            return {sys.intern(command) for (command,) in self._db.execute(query, [job, after])}

    def save(self, job: str, command: str, outcome: Run | BuildFailure) -> None:
        """Store an outcome as a line of JSON followed by its stdout and its stderr."""
        run = outcome.run if isinstance(outcome, BuildFailure) else outcome
        is_build, size = run is not outcome, len(run.stdout)
        header = [is_build, run.exit_status, run.cpu_seconds, run.limit, size, run.build]
        newer = [run.stack.decode("latin-1"), run.was_given_a_buffer]
        # One compressed blob, so that zlib's checksum covers every field.
        packed = _compressed(json.dumps([*header, *newer]).encode(), b"\n", run.stdout, run.stderr)
        # SQLite would copy a bound value twice, so the blob is written in place.
        with self._translate_errors(), self._db:
            self._db.execute("BEGIN")
            query = "INSERT OR REPLACE INTO runs VALUES (?, ?, zeroblob(?))"
            row = self._db.execute(query, [job, command, len(packed)]).lastrowid
            assert row
            with self._db.blobopen("runs", "outcome", row) as blob:
                blob.write(packed)

    def load(self, job: str, command: str) -> Run | BuildFailure:
        with self._translate_errors():
            query = "SELECT rowid FROM runs WHERE job = ? AND command = ?"
            (row,) = self._db.execute(query, [job, command]).fetchone()
            with self._db.blobopen("runs", "outcome", row, readonly=True) as blob:
                header, data = _decompressed(blob)
        is_build, status, seconds, limit, size, *optional = json.loads(header)
        # Earlier releases did not record all of these.
        build = optional[0] if optional else 0
        stack = optional[1].encode("latin-1") if len(optional) > 1 else b""
        has_a_buffer = len(optional) > 2 and optional[2]
        data.seek(size)
        stderr = data.read()
        # Unlike `read`, this makes no copy of what may be a very long output.
        data.truncate(size)
        stdout = data.getvalue()
        limit = Limit(limit) if limit else None
        run = Run(stdout, stderr, status, seconds, limit, build, stack, has_a_buffer)
        return BuildFailure(run) if is_build else run

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Turn errors from SQLite and zlib into errors that tell the user what to do."""
        try:
            with self._one_at_a_time:
                yield
        except (sqlite3.Error, zlib.error, TypeError) as error:
            kind = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if kind == sqlite3.SQLITE_BUSY:
                message = f"Another grader is using {self._path.parent}, or its store is open."
                raise StoreInUseError(message) from error
            if kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise GraderError(
                    f"{self._path} can't be written: the disk is full or failing. Make room and "
                    "run the same command again; finished runs are kept."
                ) from error
            if kind in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
                raise SetupError(
                    f"{self._path} can't be written. Fix its permissions, or delete it."
                ) from error
            raise DamagedStoreError(self._path) from error


def _name_for_damaged(path: Path) -> Path:
    """Return the first unused name among `runs.damaged`, `runs.damaged1`, and so on."""
    name, number = path.with_suffix(".damaged"), 0
    while name.exists():
        number += 1
        name = path.with_suffix(f".damaged{number}")
    return name


def _make_private(path: Path) -> None:
    """Restrict the file, and so its journal, to its owner. Leave errors for SQLite to raise."""
    with contextlib.suppress(OSError):
        if not path.exists():
            path.touch(mode=0o600)
        path.chmod(path.stat().st_mode & 0o700)


def _compressed(*parts: bytes) -> bytes:
    compressor, packed = zlib.compressobj(1), io.BytesIO()
    for part in map(io.BytesIO, parts):
        while chunk := part.read(_CHUNK_BYTES):
            packed.write(compressor.compress(chunk))
    packed.write(compressor.flush())
    return packed.getvalue()


def _decompressed(blob: sqlite3.Blob) -> tuple[bytes, io.BytesIO]:
    """Decompress a stored run, and return its first line and a stream of the rest."""
    decompressor, header, data = zlib.decompressobj(), b"", io.BytesIO()
    while chunk := blob.read(_CHUNK_BYTES):
        part = decompressor.decompress(chunk)
        if not header.endswith(b"\n"):
            start, newline, part = part.partition(b"\n")
            header += start + newline
        data.write(part)
    if not decompressor.eof:
        raise zlib.error("the run is cut short")
    return header, data
