"""The site as the hosting guide sets it up, behind a real nginx that listens only on loopback."""

import contextlib
import csv
import http.client
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
from http.cookies import SimpleCookie
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
import trustme
import yaml

from benchmarks.dask_cluster import eventually
from grader.review.app import MAX_FORM_BYTES
from grader.util.errors import SetupError
from tests.conftest import required
from tests.support import ROOT, write

EXAMPLES = ROOT / "examples" / "site"
HOST = "marks.example.org"
ORIGIN = f"https://{HOST}"
SAVE = "/decide/item?assignment=three-digits&id=ada&item=report"

# This stands for a distribution's own nginx.conf, whose logs get whatever the example lets through.
MAIN_CONFIG = """
{user}
daemon off;
pid nginx.pid;
error_log logs/error.log info;
events {{}}
http {{
    access_log logs/access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include site.conf;
}}
"""


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class HostedSite:
    """`grader serve` and nginx, started from the example files with other ports and paths."""

    def __init__(self, nginx, folder, prefix):
        self.folder, self.prefix = folder, prefix
        self.logs = write(folder / "logs", {"grader.log": ""})
        self.site_port, self.http_port, self.https_port = free_ports(3)
        self.processes = []
        self._nginx = nginx

    def start(self):
        unit = (EXAMPLES / "grader.service").read_text()
        arguments = re.search(r"ExecStart=\S+ (.*)", unit)[1]
        arguments = replaced(arguments, {"8000": self.site_port}).split()
        self.server = self._run("serve", [sys.executable, "-m", "grader", *arguments])
        self._write_certificate()
        self._write_config()
        self._run("nginx", [self._nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"])
        eventually(self._is_up)

    def stop(self):
        for process in self.processes:
            process.terminate()
            process.wait(30)

    def request(self, path, form=None, *, port=None, uses_tls=True, **headers):
        """Send one request to nginx, as if the site's name had led to this machine."""
        port = port or (self.https_port if uses_tls else self.http_port)
        headers = {"Host": HOST} | {name.replace("_", "-"): own for name, own in headers.items()}
        if form:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.connect()
            if uses_tls:
                connection.sock = self._tls.wrap_socket(connection.sock, server_hostname=HOST)
            connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def link(self, id):
        with open("hosted-links.csv", encoding="utf-8-sig") as file:
            return next(row["link"] for row in csv.DictReader(file) if row["id"] == id)

    def sign_in(self, id):
        answer = self.request(urlsplit(self.link(id)).path)
        return answer.headers["Set-Cookie"].partition(";")[0]

    def save(self, cookie, reason="Well argued", **headers):
        """Mark a report as the page's script does."""
        form = {"choice": "level\tClear", "reason": reason, "seen": ""}
        usual = {"Origin": ORIGIN, "Sec_Fetch_Site": "same-origin", "Accept": "application/json"}
        return self.request(self.prefix + SAVE, form, Cookie=cookie, **usual | headers)

    def all_logs(self):
        return "".join(f"{path.name}:\n{path.read_text()}" for path in self.logs.iterdir())

    def _run(self, name, command):
        with (self.logs / f"{name}.out").open("w") as log:
            self.processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        return self.processes[-1]

    def _write_certificate(self):
        authority, self._tls = trustme.CA(), ssl.create_default_context()
        authority.configure_trust(self._tls)
        certificate = authority.issue_cert(HOST)
        certificate.cert_chain_pems[0].write_to_path(self.folder / "fullchain.pem")
        certificate.private_key_pem.write_to_path(self.folder / "privkey.pem")

    def _write_config(self):
        changes = {
            "listen 80 ": f"listen 127.0.0.1:{self.http_port} ",
            "listen 443 ": f"listen 127.0.0.1:{self.https_port} ",
            # Not every machine has IPv6.
            "listen [::]": "# listen [::]",
            "127.0.0.1:8000;": f"127.0.0.1:{self.site_port};",
            "/var/log/nginx": self.logs,
            "/etc/ssl/grader": self.folder,
        }
        site = replaced((EXAMPLES / "nginx.conf").read_text(), changes)
        assert all(own.startswith("127.0.0.1:") for own in re.findall(r"(?m)^ *listen (.*)", site))
        # Root's nginx would otherwise work as a user who can't enter the test's folder.
        main = MAIN_CONFIG.format(user="user root;" if os.geteuid() == 0 else "")
        write(self.folder, {"site.conf": site, "nginx.conf": main})

    def _is_up(self):
        assert all(process.poll() is None for process in self.processes), self.all_logs()
        with contextlib.suppress(ConnectionError):
            return self.request("/").status != 502
        return False


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def replaced(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


def find_nginx():
    # Debian keeps it in a folder that is not on an ordinary user's PATH.
    if path := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"):
        return path
    raise SetupError("nginx is not installed")


@pytest.fixture(scope="session")
def nginx():
    return required(find_nginx)


@pytest.fixture(params=["", "/ai/marks"], ids=["at the root", "under a path"])
def hosted(request, nginx, term, grader, tmp_path_factory):
    with (term / "config.yaml").open("a") as config:
        config.write(f"site: {{url: {ORIGIN}{request.param}}}\n")
    assert grader("invite", "raj", "--out", "hosted-links.csv").exit_code == 0
    site = HostedSite(nginx, tmp_path_factory.mktemp("nginx"), request.param)
    try:
        site.start()
        yield site
    finally:
        site.stop()


def test_a_marker_signs_in_and_saves_a_mark(hosted):
    home = f"{hosted.prefix}/"
    assert hosted.request(home).status == 403
    assert hosted.link("raj").startswith(f"{ORIGIN}{hosted.prefix}/sign-in/")
    answer = hosted.request(urlsplit(hosted.link("raj")).path)
    assert (answer.status, answer.headers["Location"]) == (303, home)
    [flags] = SimpleCookie(answer.headers["Set-Cookie"]).values()
    assert (flags["secure"], flags["httponly"], flags["samesite"]) == (True, True, "Lax")
    assert flags["path"] == home

    cookie = f"{flags.key}={flags.value}"
    queue = hosted.request(home, Cookie=cookie)
    assert "Raj Roy" in queue.text
    assert "max-age" in queue.headers["Strict-Transport-Security"]
    addresses = re.findall(r'(?:href|src|action)="(.*?)"', queue.text)
    assert [address for address in addresses if not address.startswith(home)] == []
    style = next(address for address in addresses if address.endswith(".css"))
    assert hosted.request(style).status == 200

    assert json.loads(hosted.save(cookie).text)["problem"] == ""
    hosted.stop()
    assert hosted.server.returncode == 0
    decisions = yaml.safe_load(Path("overrides/raj.yaml").read_text())
    mark = decisions["three-digits"]["ada"]["items"]["report"]
    assert (mark["level"], mark["reason"]) == ("Clear", "Well argued")
    assert "Well argued" in Path("results/feedback/three-digits/ada.html").read_text()


def test_a_write_is_refused_if_it_is_foreign_or_too_large(hosted):
    cookie = hosted.sign_in("raj")
    for headers, words in [
        ({"Origin": "https://other.example.org"}, "another site"),
        ({"Origin": f"http://{HOST}"}, "another site"),
        ({"Sec_Fetch_Site": "same-site"}, "another site"),
        ({"Host": "other.example.org"}, "not the site's address"),
        ({"Host": f"127.0.0.1:{hosted.site_port}"}, "not the site's address"),
    ]:
        answer = hosted.save(cookie, **headers)
        assert answer.status == 403
        assert words in json.loads(answer.text)["message"]

    # The answer must be the site's, since the page's script can't read nginx's.
    answer = hosted.save(cookie, reason="x" * MAX_FORM_BYTES)
    assert (answer.status, answer.headers.get_content_type()) == (413, "application/json")
    assert not Path("overrides/raj.yaml").exists()


def test_no_token_reaches_a_log_or_is_sent_on_to_plain_http(hosted):
    link, cookie = hosted.link("raj"), hosted.sign_in("raj")
    path, token = urlsplit(link).path, link.rpartition("/")[2]
    near_misses = [
        f"{path}/",
        f"{path}.",
        f"{path}%00",
        f"{path}?from=mail",
        f"{path}?{'x' * 10_000}",
        f"/other{path}",
        f"/..{path}",
        f"/?link={link}",
        path[:-1],
        *(path.replace("sign-in", own) for own in ("Sign-In", "signin", "sign%2Din", "sign-in/")),
    ]

    def try_every_way():
        answers = [
            hosted.request(path, {"a": "form"}),
            hosted.request(f"{hosted.prefix}/", Referer=link, Cookie=cookie),
        ]
        for address in [path, *near_misses]:
            for host in (HOST, f"www.{HOST}", "not..a..name"):
                answers += [
                    hosted.request(address, Host=host),
                    hosted.request(address, Host=host, uses_tls=False),
                    hosted.request(address, Host=host, uses_tls=False, port=hosted.https_port),
                ]
        assert not any(own.headers.get("Location", "").startswith("http:") for own in answers)

    try_every_way()
    assert hosted.request(path, uses_tls=False).headers["Location"] == link
    hosted.server.terminate()
    hosted.server.wait(30)
    assert hosted.request(path).status == 502
    try_every_way()
    hosted.stop()

    logs = hosted.all_logs()
    for expected in ("Listening on", "GET 303", "GET 301", "GET 400", "GET 404", "GET 502"):
        assert expected in logs
    assert token[:20] not in logs
    assert cookie.partition("=")[2] not in logs


@pytest.mark.parametrize("name", ["nginx.conf", "grader.service"])
def test_the_guide_shows_the_example_as_it_is(name):
    guide = ROOT / "docs" / "teacher" / "host-the-site.md"
    assert (EXAMPLES / name).read_text() in guide.read_text()
