"""Invites people, and writes their sign-in links to a CSV file for the coordinator to send.

That file is the only place where a link can be read, so no working link is ever taken out of it.
"""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.lms.ids import loose_key
from grader.lms.people import PEOPLE_NAME, Person, read_people
from grader.lms.sheet import read_sheet
from grader.reports.marks_csv import as_text
from grader.review.invitations import INVITATIONS_NAME, LOCK_NAME, Invitations, sign_in_link
from grader.util.errors import GraderError, SetupError
from grader.util.files import save, shown_path
from grader.util.text import close_match, excerpt

_COLUMNS = ["id", "name", "email", "role", "link"]


@dataclass(frozen=True)
class Invited:
    """The counts of what `invite_people` did. It holds no link, so that it is safe to print."""

    new: int = 0
    cancelled: int = 0
    kept: int = 0
    """How many earlier links in the file still work."""
    useless: int = 0
    """How many earlier links in the file sign nobody in to this course."""


def invite_people(folder: Path, ids: Sequence[str], base: str, out: Path) -> Invited:
    """Add a new link to `out` for each of `ids`, or else for everyone who has none.

    `folder` holds the course's config, and `base` is the site's address.
    """
    people = read_people(folder / PEOPLE_NAME)
    if not people:
        raise SetupError(
            f"There is nobody to invite. List the course's people in {PEOPLE_NAME}, beside its "
            "config.yaml, with the columns id,name,email,role."
        )
    named = _find_ids(ids, people)
    if out.suffix.lower() != ".csv" or out.name.lower() == PEOPLE_NAME:
        raise SetupError("--out should name a CSV file for the links alone, such as links.csv.")

    invitations = Invitations(folder)
    with invitations.locked():
        had_a_link = invitations.invited()
        chosen = named or [id for id in people if id not in had_a_link]
        if not chosen:
            return Invited()
        table = _Table(out)
        earlier = list(table.rows)
        kept = _rows_to_keep(table, chosen, base, invitations)
        _keep_out_of_git(folder, out)

        def deliver(tokens: dict[str, str]) -> None:
            for id, token in tokens.items():
                table.add(people[id], sign_in_link(base, token))
            table.save(table.rows)

        # The file holds both the old and the new links until the new ones work, so that a crash
        # at any moment leaves the working one in it.
        try:
            invitations.invite(chosen, deliver)
        except GraderError:
            if table.is_changed:
                table.save(earlier)
            raise
        if kept != earlier:
            table.save(kept + table.rows[len(earlier) :])
        working = sum(1 for row in kept if _owner(table.link_in(row), invitations))
    return Invited(len(chosen), len(had_a_link.intersection(chosen)), working, len(kept) - working)


class _Table:
    """The rows of a file of links, with any columns that the coordinator has added to it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._header = self._titles = _COLUMNS
        self.rows: list[list[str]] = []
        self.is_changed = False
        if os.path.lexists(path) and not (path.is_file() and path.stat().st_size == 0):
            wanted = f"{','.join(_COLUMNS)}, so it was not replaced. Choose another --out"
            sheet = read_sheet(path, _header_score, wanted)
            self._header, self._titles = sheet.header.cells, sheet.titles
            for row in sheet.body:
                self.rows.append([row[column] for column in range(len(self._header))])

    def id_in(self, row: list[str]) -> str:
        return row[self._titles.index("id")]

    def link_in(self, row: list[str]) -> str:
        return row[self._titles.index("link")]

    def add(self, person: Person, link: str) -> None:
        values = (person.id, person.name, person.email, person.role.value, link)
        cells = dict(zip(_COLUMNS, values, strict=True))
        self.rows.append([cells.get(title, "") for title in self._titles])

    def save(self, rows: Iterable[list[str]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerow(map(as_text, self._header))
        # With all text in quotes, a semicolon in a name can't start a cell in any locale.
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(as_text, row) for row in rows)
        save(self._path, text.getvalue().encode())
        self.is_changed = True


def _header_score(titles: list[str]) -> int:
    return int(set(_COLUMNS) <= set(titles))


def _find_ids(typed: Sequence[str], people: Mapping[str, Person]) -> list[str]:
    """Return each id once, as people.csv spells it. Raise `SetupError` if any is not there."""
    ids_by_key = {loose_key(id): id for id in people}
    found, problems = [], []
    for id in typed:
        if known := ids_by_key.get(loose_key(id)):
            found.append(known)
        else:
            problems.append(
                f"{excerpt(id, 60)} is not an id in {PEOPLE_NAME}.{close_match(id, people)}"
            )
    if problems:
        raise SetupError("\n".join([*problems, "No link was made or cancelled."]))
    return list(dict.fromkeys(found))


def _owner(link: str, invitations: Invitations) -> str | None:
    """Return the id of the person whom a link signs in, or None if it does not work."""
    session = invitations.session_for(link.rpartition("/")[2])
    return invitations.whose(session) if session else None


def _rows_to_keep(
    table: _Table, ids: Sequence[str], base: str, invitations: Invitations
) -> list[list[str]]:
    """Return the rows that will still be wanted once these people have new links."""
    keys = {loose_key(as_text(id)) for id in ids}
    kept = []
    for row in table.rows:
        link = table.link_in(row)
        owner = _owner(link, invitations)
        # A link that does not work here may work for another course, unless it is to this site.
        if not owner and link.startswith(sign_in_link(base, "")):
            owner = table.id_in(row)
        if not owner or loose_key(as_text(owner)) not in keys:
            kept.append(row)
    return kept


def _keep_out_of_git(folder: Path, out: Path) -> None:
    """Have git ignore the people and their links, even if the course is put in git only later."""
    _ignore(folder, [PEOPLE_NAME, INVITATIONS_NAME, LOCK_NAME])
    out = out.parent.resolve() / out.name
    for home in out.parents:
        if home == folder.resolve() or (home / ".git").exists():
            _ignore(home, [out.relative_to(home).as_posix()])
            break


def _ignore(folder: Path, names: Sequence[str]) -> None:
    """Add these files to a folder's .gitignore, unless it lists them already."""
    path = folder / ".gitignore"
    # These characters are wildcards to git.
    patterns = [os.fsencode("/" + re.sub(r"[\\*?[]", r"\\\g<0>", name)) for name in names]
    try:
        text = path.read_bytes() if path.exists() else b""
        if missing := [pattern for pattern in patterns if pattern not in text.splitlines()]:
            start = b"\n" if text and not text.endswith(b"\n") else b""
            with path.open("ab") as file:
                file.write(start + b"\n".join(missing) + b"\n")
    except OSError as error:
        raise GraderError(f"{shown_path(path)} can't be written: {error.strerror}.") from error
