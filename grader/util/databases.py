"""Checks that a SQLite file is one that this version of the grader can use."""

import sqlite3
from pathlib import Path

from grader.util.errors import SetupError


def read_format(db: sqlite3.Connection, path: Path, newest: int) -> int:
    """Returns 0 for an empty database. Refuses a later format, and another program's tables."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise SetupError(f"{path} is from a later version of grader. Upgrade to use it.")
    if not version and db.execute("SELECT name FROM sqlite_master").fetchone():
        raise SetupError(f"{path} is not the grader's. Move it, or use another --out.")
    return version
