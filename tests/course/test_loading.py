"""Loading a course, and reporting the mistakes in its files."""

import codecs
from dataclasses import replace
from fractions import Fraction

import pytest

from grader.course.loading import load_course, load_site_url
from grader.record.sources import config_digest
from grader.util.errors import SetupError
from tests.support import ROOT, TWO_RUNS, write

CASE = "assignment: three-digits\ncases:\n  - name: a\n    start: 018\n    goal: 010\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(config="", cases=TWO_RUNS, **others):
        write(tmp_path, {"config.yaml": config, "testcases/cases.yaml": cases, **others})
        return load_course(tmp_path / "config.yaml")

    return load


def problems(load, **files):
    with pytest.raises(SetupError) as error:
        load(**files)
    return str(error.value).splitlines()


def first_case(course):
    return course.exercises["three-digits"].cases[0]


def test_the_shipped_config_shows_the_defaults(load):
    assert load((ROOT / "config.yaml").read_text()) == load("")


@pytest.mark.parametrize("forbidden", ["[000, 008]", "['000', \"008\"]", "000,008", "000, 008"])
def test_states_keep_their_zeros_and_the_input_has_one_form(load, forbidden):
    course = load(cases=f"{CASE}    forbidden: {forbidden}\n")
    assert first_case(course).input_files == {"sample.txt": b"018\n010\n000,008"}


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CASE.encode(),
        CASE.replace("\n", "\r\n").encode("utf-16"),
        ("# Müller\n" + CASE).encode("cp1252"),
        CASE.replace("  ", "\N{NO-BREAK SPACE} "),
    ],
)
def test_files_as_editors_save_them(load, saved):
    assert load(cases=saved) == load(cases=CASE)


def test_a_cases_own_settings(load):
    course = load(cases=f"{CASE}    algorithms: [d]\n    points: 0.1\n    time_limit: 2\n")
    case = first_case(course)
    assert (case.id, case.points, case.time_limit) == ("a/D", Fraction(1, 10), 2)


def test_every_mistake_is_reported_at_once_with_its_place(load):
    assert problems(
        load,
        config="limits:\n  cpu_second: 1\n  memory_mb: lots\n",
        cases=CASE.replace("018", "18") + "    goal: 011\n  - {name: a, start: 100}\n",
    ) == [
        "config.yaml:2: cpu_second is not a known key. Did you mean cpu_seconds?",
        'config.yaml:3: memory_mb is "lots", but should be a whole number.',
        'testcases/cases.yaml:4: start is "18", but a state has three digits. Did you mean 018?',
        "testcases/cases.yaml:6: goal is repeated from line 5.",
        "testcases/cases.yaml:7: goal is missing.",
        "testcases/cases.yaml:7: the name a is taken, at testcases/cases.yaml:3.",
    ]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("limits:\n\tcpu_seconds: 1", "config.yaml:2: there is a tab here"),
        ("limits: [1", "not valid YAML"),
        ("a: " + "[" * 30 + "]" * 30, "nested more than"),
        ("- 1", "should be keys with values"),
        ("deductions: {format: 150}", "less than or equal to 100"),
        ("deductions: {nested-folders: 1}", "Did you mean nested-folder?"),
        ("limits: {cpu_seconds: .nan}", "should be a number"),
        ("languages: {python: {run: 'python {file}'}}", "unknown placeholder"),
        ("languages: {python: {packages: ['a;b']}}", "not the name of a Debian package"),
        ("assignments: {three-digits: {weights: {path: 0, expansions: 0}}}", "must not all be 0"),
        (b"\x00\x01\x02", "control character"),
    ],
)
def test_a_bad_config_names_its_cause(load, config, cause):
    (line,) = problems(load, config=config)
    assert cause in line


def test_an_alias_bomb_is_refused(load):
    levels = "".join(f"l{n}: &l{n} [{f'*l{n - 1}, ' * 9}]\n" for n in range(1, 30))
    (line,) = problems(load, cases=f"l0: &l0 x\n{levels}")
    assert "aliases" in line


def test_a_pinned_image_gets_none_of_our_packages(load):
    usual = load().languages["python"]
    pinned = load("languages: {python: {image: 'python:3.7', run: 'python {main} {arguments}'}}")
    assert pinned.languages["python"] == replace(
        usual,
        image="python:3.7",
        packages=(),
        starts_warm=False,
        provision="what is in the image python:3.7 only",
        run=("python", "{main}", "{arguments}"),
    )


def test_a_blank_after_hidden_does_not_make_a_case_public(load):
    (line,) = problems(load, cases=f"{CASE}    hidden:\n")
    assert "should be true or false" in line


@pytest.mark.parametrize(
    ("config", "url"),
    [
        ("", ""),
        ("site: {url: https://marks.example.org/}", "https://marks.example.org"),
        ("site: {url: 'HTTP://Example.org:8080/CS1/'}", "http://example.org:8080/CS1"),
    ],
)
def test_the_sites_address_has_one_form(tmp_path, config, url):
    write(tmp_path, {"config.yaml": config})
    assert load_site_url(tmp_path / "config.yaml") == url


@pytest.mark.parametrize(
    "url", ["example.org", "ftp://example.org", "https://", "https://a.org:x", "https://a.org/?b"]
)
def test_a_site_needs_a_plain_web_address(load, url):
    assert problems(load, config=f"site:\n  url: {url}") == [
        f'config.yaml:2: url is "{url}", but should be an address such as https://marks.example.org.'
    ]


def test_a_weight_for_an_unknown_assignment_is_reported(load):
    assert problems(load, config="term:\n  weights:\n    three-digit: 40") == [
        "config.yaml:3: three-digit is not a known key. Did you mean three-digits?"
    ]


def test_the_site_and_the_terms_weights_leave_results_current(tmp_path):
    added = "site: {url: https://example.org}\nterm: {weights: {three-digits: 40%}}\n"
    write(tmp_path, {"a.yaml": "strict_format: true\n", "b.yaml": "strict_format: true\n" + added})
    assert len({config_digest(path, "three-digits") for path in tmp_path.glob("*.yaml")}) == 1
