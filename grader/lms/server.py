"""Sends requests to a course system, retries after a temporary fault, and guards the token.

The token goes only to the scheme, host and port of the assignment's address. `requests` would keep
it across some redirects to another port, so redirects are followed here.
"""

import ipaddress
import re
import time
from collections.abc import Callable, Mapping
from functools import partial
from http.cookiejar import DefaultCookiePolicy
from typing import IO, Any, TypeVar
from urllib.parse import urljoin

import requests
from urllib3.util import Url, parse_url

from grader.util.errors import RequestError, SetupError
from grader.util.text import excerpt

_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 15, 120
_SECONDS_BEFORE_RETRIES: tuple[float, ...] = (1, 2, 4, 8, 16)
_MAX_SECONDS_TO_WAIT = 120
_MAX_REDIRECTS = 8
_CHUNK_BYTES = 1 << 16

T = TypeVar("T")


class _TemporaryError(RequestError):
    """A request has failed, but may work if it is sent again later."""

    may_pass = True
    seconds: float = 0
    was_not_carried_out = False
    """True if the server is known to have done nothing."""


def require_a_safe_address(address: str) -> None:
    """Raise `SetupError` unless nobody else could read what is sent to the address."""
    if not _is_safe(_parsed(address)):
        raise SetupError(
            "The address must start with https://, since plain http would show your token to "
            "others on the network."
        )


class Server:
    """One course system's site, and a teacher's token for it."""

    def __init__(self, root: str, token: str) -> None:
        require_a_safe_address(root)
        if not re.fullmatch(r"[!-~]+", token):
            raise SetupError("The token is empty, or has a space or an unusual character in it.")
        self.root, self._token = root, token
        self.host = _parsed(root).host
        self._session = requests.Session()
        # A proxy could read plain http, and a cookie would be sent to other ports too.
        self._session.trust_env = _parsed(root).scheme == "https"
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=()))

    def json(self, method: str, url: str, *, is_repeatable: bool = True, **options: Any) -> Any:
        """Return a request's reply. `options` are those of `_send`.

        A request that is not repeatable is sent again only if the server is known to have
        ignored it, as it does when a rate limit is reached.
        """
        return self._with_retries(
            lambda: self._json_in(self._send(method, url, **options)), is_repeatable
        )

    def pages(self, url: str) -> list[Any]:
        """Return the items of a list whose replies each link to the next."""
        items, seen = [], set()
        while url and url not in seen:
            seen.add(url)
            page, url = self._with_retries(partial(self._page_at, url))
            if not isinstance(page, list):
                raise RequestError(f"{self.host} did not send the list that we asked for.")
            items += page
        return items

    def download(self, url: str, size: int | None, out: IO[bytes], token_field: str = "") -> None:
        """Write a file to `out`. Its size is checked, as the server may send an error page."""

        def once() -> None:
            out.seek(0)
            out.truncate()
            method = "POST" if token_field and self._is_ours(url) else "GET"
            with self._send(method, url, token_field=token_field) as response:
                for chunk in response.iter_content(_CHUNK_BYTES):
                    out.write(chunk)
                    if size is not None and out.tell() > size:
                        break
            if size is not None and out.tell() != size:
                raise RequestError(
                    f"{self.host} sent a file with the wrong size. It may be cut short."
                )

        self._with_retries(once)

    def quoted(self, text: object) -> str:
        """Return the server's own words, in a form that is safe to print."""
        return excerpt(" ".join(str(text).replace(self._token, "…").split()), 200)

    def _page_at(self, url: str) -> tuple[list[Any], str]:
        response = self._send("GET", url)
        following = response.links.get("next", {}).get("url", "")
        return self._json_in(response), following and urljoin(url, following)

    def _with_retries(self, attempt: Callable[[], T], is_repeatable: bool = True) -> T:
        """Call `attempt` until it works, waiting longer after each temporary fault."""
        waits = list(_SECONDS_BEFORE_RETRIES)
        while True:
            try:
                return attempt()
            except _TemporaryError as error:
                fault = error
            except requests.exceptions.SSLError:
                raise SetupError(f"The certificate of {self.host} can't be trusted.") from None
            except requests.RequestException as error:
                silence = isinstance(error, requests.Timeout)
                fault = _TemporaryError(
                    f"{self.host} did not answer in time."
                    if silence
                    else f"The connection to {self.host} failed. Check the address and the network."
                )
            if not waits or not (is_repeatable or fault.was_not_carried_out):
                raise fault
            time.sleep(max(waits.pop(0), min(fault.seconds, _MAX_SECONDS_TO_WAIT)))

    def _send(
        self,
        method: str,
        url: str,
        data: Mapping[str, Any] | None = None,
        files: Mapping[str, tuple[str, bytes]] | None = None,
        token_field: str = "",
        is_signed: bool = True,
    ) -> requests.Response:
        """Send one request, and follow its redirects.

        The token goes in the form's `token_field`, or else in a header. If `is_signed` is False,
        only a redirect gets it.
        """
        for _ in range(_MAX_REDIRECTS):
            if not _is_safe(_parsed(url)):
                raise RequestError(f"{self.host} gave a link that does not use https.")
            is_signed = is_signed and self._is_ours(url)
            fields, headers = dict(data or {}), {}
            if is_signed and not token_field:
                headers["Authorization"] = f"Bearer {self._token}"
            elif is_signed and method == "POST":
                fields[token_field] = self._token
            response = self._session.request(
                method,
                url,
                data=fields,
                files=files,
                headers=headers,
                # Without this, a password in .netrc would take the token's place.
                auth=lambda request: request,
                timeout=(_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE),
                allow_redirects=False,
                stream=True,
            )
            if not response.is_redirect:
                self._require_success(response, is_signed)
                return response
            response.close()
            url, is_signed = urljoin(url, response.headers["Location"]), True
            if method == "PUT" and not self._is_ours(url):
                break
            if response.status_code not in (307, 308) or not self._is_ours(url):
                method, data, files = "GET", None, None
        raise RequestError(f"{self.host} keeps redirecting the request. Check the address.")

    def _is_ours(self, url: str) -> bool:
        return _origin(_parsed(url)) == _origin(_parsed(self.root))

    def _require_success(self, response: requests.Response, is_signed: bool) -> None:
        status = response.status_code
        if status < 400:
            return
        with response:
            start = next(response.iter_content(_CHUNK_BYTES), b"")
        is_limited = status == 429 or (status == 403 and b"Rate Limit Exceeded" in start)
        if is_limited or status >= 500:
            fault = _TemporaryError(f"{self.host} is busy or failing (HTTP {status}).", status)
            wait = response.headers.get("Retry-After", "")
            fault.seconds, fault.was_not_carried_out = (
                int(wait) if wait.isdecimal() else 0,
                is_limited,
            )
            raise fault
        # Canvas gives 401 for a missing permission too, but then without this header.
        if status == 401 and is_signed and "WWW-Authenticate" in response.headers:
            raise self.refusal_of_the_token()
        if status in (401, 403):
            message = f"{self.host} does not allow your account to do this. Use a teacher's token."
        elif status == 404:
            message = (
                f"{self.host} has nothing at that address. Copy it from the assignment's page."
            )
        else:
            message = f"{self.host} refused the request (HTTP {status})."
        raise RequestError(message, status)

    def refusal_of_the_token(self) -> SetupError:
        return SetupError(f"{self.host} does not accept the token, which may have expired.")

    def _json_in(self, response: requests.Response) -> Any:
        try:
            return response.json()
        except requests.JSONDecodeError:
            message = f"{self.host} answered with a web page instead of data. Check the address."
            raise RequestError(message) from None


def _parsed(url: str) -> Url:
    """Parse an address just as `requests` will, so that both agree on its host."""
    try:
        return parse_url(url)
    except ValueError:
        return Url()


def _origin(url: Url) -> tuple[object, ...]:
    return url.scheme, url.host, url.port or (443 if url.scheme == "https" else 80)


def _is_safe(url: Url) -> bool:
    if url.scheme != "http":
        return url.scheme == "https" and bool(url.host)
    try:
        return ipaddress.ip_address((url.host or "").strip("[]")).is_loopback
    except ValueError:
        return url.host == "localhost"
