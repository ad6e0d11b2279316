"""Makes each person's sign-in link, and says whose a link or a cookie is.

A link holds a random token. The cookie holds a hash of that token, and `invitations.json` holds a
hash of the cookie. So reading the file gives nobody a way in, the server keeps no sessions that a
restart could lose, and replacing a person's entry ends both their link and their sessions.
"""

import contextlib
import hashlib
import json
import secrets
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from grader.review.decisions_file import holding
from grader.util.errors import GraderError, SetupError
from grader.util.files import file_stamp, save

INVITATIONS_NAME = "invitations.json"
LOCK_NAME = ".invitations.json.lock"

_FORMAT = 1
_TOKEN_BYTES = 32
_SECONDS_FOR_THE_LOCK = 60


def sign_in_link(base: str, token: str) -> str:
    """Return the address that signs a person in to the site at `base`."""
    return f"{base.rstrip('/')}/sign-in/{token}"


class Invitations:
    """The links that work now. Threads may share one of these, and processes may share its file."""

    def __init__(self, folder: Path) -> None:
        """Use the file in `folder`, which holds `config.yaml`. The first invitation creates it."""
        self.path = folder / INVITATIONS_NAME
        self._writing = FileLock(folder / LOCK_NAME, _SECONDS_FOR_THE_LOCK, mode=0o600)
        self._reading = threading.Lock()
        self._stamp: tuple[int, ...] | None = None
        self._ids_by_hash: dict[str, str] = {}

    def invite(
        self, ids: Iterable[str], deliver: Callable[[dict[str, str]], None] | None = None
    ) -> dict[str, str]:
        """Return a new token for each id, and cancel those people's old links and sessions.

        `deliver` is given the tokens before anything is cancelled, so that it can write them out.
        If it raises an exception, the old links go on working and the new ones never do.
        """
        tokens = {id: secrets.token_urlsafe(_TOKEN_BYTES) for id in ids}
        with self.locked():
            hashes = self._read()
            for id, token in tokens.items():
                hashes[id] = _hash(_hash(token))
            if deliver:
                deliver(tokens)
            document = {"format": _FORMAT, "hashes": hashes}
            save(self.path, json.dumps(document, indent=1, sort_keys=True).encode() + b"\n")
            with self._reading:
                self._stamp = None
        return tokens

    def invited(self) -> set[str]:
        """Return the ids of everyone who has a link."""
        return set(self._current().values())

    def session_for(self, token: str) -> str | None:
        """Return the value for the sign-in cookie, or None if the token is not in a current link.

        This does not use the link up, because mail scanners open links before people do.
        """
        session = _hash(token)
        return None if self.whose(session) is None else session

    def whose(self, session: str) -> str | None:
        """Return the id of the person whom this cookie's value signs in, or None."""
        # The time that this look-up takes depends only on a hash, so it helps nobody to guess.
        return self._current().get(_hash(session))

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """Keep other threads and processes from inviting anyone. This thread still may."""
        return holding(self._writing, "Another `grader invite` is still running.")

    def _current(self) -> dict[str, str]:
        """Return each id by its hash, reading the file again only if it has changed."""
        with self._reading:
            if (stamp := file_stamp(self.path)) != self._stamp:
                self._ids_by_hash = {hashed: id for id, hashed in self._read().items()}
                self._stamp = stamp
            return self._ids_by_hash

    def _read(self) -> dict[str, str]:
        """Return the hash that the file holds for each id."""
        try:
            document = json.loads(self.path.read_bytes())
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise GraderError(f"{self.path} can't be read: {error.strerror}.") from error
        except ValueError:
            document = None

        match document:
            case {"format": int(number)} if number > _FORMAT:
                raise SetupError(
                    f"{self.path} is from a later version of grader. Upgrade to use it."
                )
            case {"format": int(), "hashes": dict(hashes)}:
                if all(isinstance(hashed, str) for hashed in hashes.values()):
                    return hashes
        raise SetupError(
            f"{self.path} is damaged. Restore it from a backup, or delete it and run "
            "`grader invite` to give everyone a new link."
        )


def _hash(secret: str) -> str:
    # A token is too long to guess, so it needs no salt and no slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
