"""Misbehaving programs, from their files to their verdicts. Each is bounded."""

from pathlib import Path

import pytest

from grader.course.loading import load_course
from grader.intake.cohort import read_one
from grader.marking.driver import Driver, prepare_tools, temporary_store
from grader.runner.pool import LocalPool
from tests.support import RIGHT_PYTHON, Silence, course_with

LIMITS = """
    limits: {cpu_seconds: 1, memory_mb: 64, disk_mb: 4, output_mb: 1, processes: 16}
    build_limits: {cpu_seconds: 20, memory_mb: 256}
"""
MISDEEDS = {
    "spin": ("while time.process_time() < 20: pass", "timeout"),
    "sleep": ("signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(20)", "timeout"),
    "flood": ("for _ in range(50_000): print('320,' * 250)", "output-limit"),
    "hog": ("held = b'x' * (300 << 20)", "memory"),
    "memory-error": ("bytearray(1 << 60)", "memory"),
    "forks": ("[os.fork() or time.sleep(20) or os._exit(0) for _ in range(100)]", "crash"),
    "orphan": ("subprocess.Popen(['sleep', '20'])", "pass"),
    "disk": ("open('big', 'wb').write(bytes(20 << 20))", "output-limit"),
    "unnamed-file": (
        "f = os.open('.', os.O_TMPFILE | 2); os.write(f, bytes(9 << 20)); time.sleep(9)",
        "output-limit",
    ),
    "kill": ("os.kill(os.getppid(), signal.SIGKILL)", "crash"),
    "write": ("open(f'/proc/{os.getppid()}/fd/1', 'w')", "crash"),
    "leftover": ("open('ThreeDigits.py', 'w').write('x')", "pass"),
    "not-utf8": ("os.write(1, b'\\xff\\xfe\\n'); sys.exit()", "wrong"),
    "own-results": ("open('results.json', 'w').write('{\"score\": 2}'); sys.exit()", "wrong"),
    "link": ("os.remove('sample.txt'); os.symlink(TARGET, 'sample.txt'); sys.exit()", "wrong"),
}
JAVA_HOG = """
    public class ThreeDigits {
        public static void main(String[] arguments) {
            if (arguments[0].equals("D")) System.out.println(new long[50_000_000].length);
            System.out.println("018,017,007\\n018,017,007");
        }
    }
"""


@pytest.fixture
def cases_of(grader, sandbox):
    def cases_of(name, source):
        course_with({f"ada/{name}": source}, LIMITS)
        course = load_course(Path("config.yaml"))
        submission = read_one(Path("submissions/ada"), course.reader, None, course.in_use)
        pool = LocalPool(sandbox, 1)
        tools = prepare_tools([submission], pool, Silence(), None)
        with temporary_store() as store:
            return Driver(lambda: pool, store, tools, Silence()).mark_one(submission, course).cases

    return cases_of


@pytest.fixture
def verdicts_of(cases_of):
    return lambda name, source: [case.verdict for case in cases_of(name, source)]


@pytest.mark.parametrize("name", MISDEEDS)
def test_a_misdeed_costs_only_its_own_case(verdicts_of, tmp_path, name):
    code, verdict = MISDEEDS[name]
    target = tmp_path / "target.txt"
    target.write_text("untouched")
    prelude = f"import os, signal, subprocess, sys, time\nTARGET = '{target}'\n"
    source = f"{prelude}if sys.argv[1] == 'D':\n {code}\n{RIGHT_PYTHON}"
    assert verdicts_of("ThreeDigits.py", source) == [verdict, "pass"]
    assert target.read_text() == "untouched"


def test_a_crash_at_the_process_limit_names_it(cases_of):
    source = """
        import threading, time
        for _ in range(100):
            threading.Thread(target=time.sleep, args=[20], daemon=True).start()
    """
    (finding,) = cases_of("ThreeDigits.py", source)[0].findings
    assert (finding.code, "at most 16 processes" in finding.advice) == ("process-limit", True)


def test_javas_own_memory_error_is_memory(verdicts_of):
    assert verdicts_of("ThreeDigits.java", JAVA_HOG) == ["memory", "pass"]


def test_a_compiler_is_limited_too(verdicts_of):
    assert (
        verdicts_of("ThreeDigits.c", '#include "/dev/zero"\nint main() {}') == ["build-error"] * 2
    )
