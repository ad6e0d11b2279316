"""Which base an image is built on."""

import re
import shutil

import pytest
from docker.errors import APIError, NotFound

from grader.languages.builtin import CPP, JAVA, PYTHON
from grader.model.runs import Command, Limits
from grader.sandbox.base import Workspace
from grader.sandbox.docker_engine import images
from grader.sandbox.docker_engine.images import sources_for
from grader.util.errors import SandboxError
from tests.support import Silence, write

ONE_LINE = """
    deb [arch=amd64 signed-by=/keys/bookworm.gpg] http://mirror.example/debian bookworm main contrib
    deb-src http://sources.example/debian bookworm main
    # deb http://old.example/debian bookworm main
    deb http://mirror.example/debian bookworm-backports main
    deb http://mirror.example/security oldstable-security main
    deb http://vendor.example/apt bookworm-vendor main
    deb http://vendor.example/other bookworm stable
"""
DEB822 = """
    Types: deb deb-src
    URIs: http://mirror.example/debian
    Suites: bookworm bookworm-backports
    Components: main contrib

    Enabled: no
    Types: deb
    URIs: http://old.example/debian
    Suites: bookworm
    Components: main

    Types: deb
    URIs: http://mirror.example/security
    Suites: bookworm-security
    Components: main
"""


class OfflineEngine:
    def __init__(self, *names):
        self._names = names

    def inspect_image(self, name):
        if name not in self._names:
            raise NotFound(name)
        return {"Id": name}

    def pull(self, name, **options):
        raise APIError("no registry", explanation="no registry")

    def import_image_from_file(self, path, repository):
        return '{"status": "sha256:0"}\n'


@pytest.mark.skipif(not shutil.which("apt-get"), reason="apt reads the sources")
@pytest.mark.parametrize(("name", "text"), [("a.list", ONE_LINE), ("a.sources", DEB822)])
def test_the_machines_own_archive_serves_another_release(tmp_path, name, text):
    sources = sources_for("trixie", write(tmp_path, {name: text}) / name, "bookworm")
    assert [line.partition("] ")[2] for line in sources] == [
        "http://mirror.example/debian/ trixie main",
        "http://mirror.example/security/ trixie-security main",
    ]


@pytest.mark.parametrize(("base", "release"), [(None, "trixie"), ("debian:bookworm", "bookworm")])
def test_with_no_registry_the_release_asked_for_is_made(monkeypatch, base, release):
    made = []
    monkeypatch.setattr(images, "write_debian_root", lambda release, *_: made.append(release))
    engine = OfflineEngine("search-grader-base", "debian:bookworm-slim")
    assert images.Images(engine, base).base(Silence()) == f"search-grader-base:{release}"
    assert made == [release]


def test_no_other_base_is_replaced():
    with pytest.raises(SandboxError, match="could not pull the image ubuntu:noble"):
        images.Images(OfflineEngine(), "ubuntu:noble").base(Silence())


def test_a_new_default_base_gets_new_images(monkeypatch):
    before = images.Images(OfflineEngine(), None).tag(PYTHON)
    monkeypatch.setattr(images, "DEFAULT_BASE", "debian:forky-slim")
    assert images.Images(OfflineEngine(), None).tag(PYTHON) != before


@pytest.mark.parametrize(
    ("language", "argv", "source"),
    [
        (PYTHON, ("python3", "main"), 'print(f"{"new"}")'),
        (
            JAVA,
            ("java", "--source", "21", "main"),
            "class A { public static void main(String[] a) { System.out.println("
            'new java.util.ArrayList<>(java.util.List.of("new")).removeFirst()); } }',
        ),
    ],
    ids=["python", "java"],
)
def test_the_default_images_run_what_students_write(docker, language, argv, source):
    assert run_in(docker, language, {"main": source.encode()}, *argv).stdout == b"new\n"


def run_in(docker, language, files, *argv):
    limits = Limits(cpu_seconds=30, memory_mb=1024, processes=128)
    with docker.open(language, Workspace(files), limits) as session:
        return session.run(Command(argv, limits))


@pytest.mark.parametrize("header", ["iostream", "bits/stdc++.h"])
def test_our_cpp_build_uses_the_precompiled_headers(docker, header):
    files = {"a.cpp": f"#include <{header}>\nint main() {{}}\n".encode()}
    options = [word for word in CPP.build if word in ("-w", "-pthread") or word[:2] in ("-f", "-O")]
    listed = run_in(docker, CPP, files, "g++", *options, "-H", "-c", "a.cpp").stderr.decode()
    assert re.match(rf"! \S+/{re.escape(header)}\.gch\n", listed)


def test_javac_has_an_archive_of_classes_but_a_program_runs_as_on_the_plain_jdk(docker):
    source = b"""class A { public static void main(String[] words) {
        Runnable read = () -> new java.util.Scanner("1").nextInt();
        read.run();
        System.out.println("hash " + new Object().hashCode());
    } }"""
    script = "javac -J-Xlog:class+load A.java; java -Xlog:class+load A; /usr/bin/java A"
    log = run_in(docker, JAVA, {"A.java": source}, "sh", "-c", script).stdout.decode()
    assert " com.sun.tools.javac.Main source: shared objects file" in log
    assert " java.util.Scanner source: jrt:" in log
    ours, plain = re.findall(r"(?m)^hash \d+", log)
    assert ours == plain
