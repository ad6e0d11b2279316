"""The Python cohort in check50 and in problemtools. Neither uses a container."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.bare import SYSTEM_PATH
from benchmarks.workload import CORES, measure
from grader.model.cases import Case

_VERSIONS = {"check50": "3.5.0", "problemtools": "1.20260907"}
_VENVS = Path(sys.prefix) / "peers"

_CHECK = """
@check50.check()
def {name}():
    '''{name}'''
    open("sample.txt", "wb").write({input!r})
    printed = check50.run("/usr/bin/python3 ThreeDigits.py {letter} sample.txt").stdout()
    if printed.split() != {expected!r}.split():
        raise check50.Failure("wrong")
"""
# problemtools gives a program its input on stdin, and no arguments.
_ADAPTER = """import os, sys
sys.argv[1:] = [os.read(0, 1).decode(), 0]
"""
_LANGUAGES = """python3:
  compile: '/usr/bin/python3 -m py_compile {files}'
  run: '/usr/bin/python3 "{mainfile}"'
"""


def run_check50(folder: Path, cases: tuple[Case, ...]) -> float:
    checks = "".join(
        _CHECK.format(
            name=c.name, input=c.input_files["sample.txt"], letter=c.group, expected=_answer(c)
        )
        for c in cases
    )
    _write(
        folder / "checks",
        {".cs50.yml": "check50: true", "__init__.py": f"import check50\n{checks}"},
    )
    words = [
        _installed("check50", "check50"),
        "--dev",
        folder / "checks",
        "--offline",
        "-o",
        "json",
    ]
    shutil.copytree(folder / "submissions", folder / "check50", dirs_exist_ok=True)
    seconds = 0.0
    for student in (folder / "check50").iterdir():
        seconds += measure([*words, "--output-file", folder / "checked.json"], student).seconds
        passed = [
            check["passed"]
            for check in json.loads((folder / "checked.json").read_text())["results"]
        ]
        assert passed == [True] * len(cases)
    return seconds


def run_problemtools(folder: Path, cases: tuple[Case, ...]) -> float:
    files = {
        "settings/problemtools/languages.yaml": _LANGUAGES,
        "problem/problem.yaml": "name: Three digits\nlicense: unknown\n",
        "problem/problem_statement/problem.en.tex": "\\problemname{Three digits}\n",
    }
    for case in cases:
        files[f"problem/data/secret/{case.name}.in"] = (
            case.group + case.input_files["sample.txt"].decode()
        )
        files[f"problem/data/secret/{case.name}.ans"] = _answer(case)
    for student in (folder / "submissions").iterdir():
        source = (student / "ThreeDigits.py").read_text()
        files[f"problem/submissions/accepted/s{student.suffix[1:]}.py"] = _ADAPTER + source
    _write(folder, files)
    words = [
        _installed("problemtools", "verifyproblem"),
        "problem",
        "-p",
        "submissions",
        "-j",
        CORES,
    ]
    seconds = measure(
        words, folder, XDG_CONFIG_HOME=str(folder / "settings"), PATH=SYSTEM_PATH
    ).seconds
    assert (folder / "log").read_text().count("OK: AC") == len(
        list((folder / "submissions").iterdir())
    )
    return seconds


def _answer(case: Case) -> str:
    return "\n".join(case.key.answers[0].lines()) + "\n"


def _installed(package: str, command: str) -> Path:
    venv = _VENVS / package
    if not (venv / "bin" / command).exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run(
            [venv / "bin/pip", "install", "-q", f"{package}=={_VERSIONS[package]}"], check=True
        )
    return venv / "bin" / command


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
