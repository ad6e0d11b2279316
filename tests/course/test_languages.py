"""The `languages` sections: adding a language, changing one, and choosing an assignment's own."""

import textwrap
from dataclasses import replace

import pytest

from grader.course.loading import load_course
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.util.errors import SetupError
from tests.support import ROOT, write

FIRST_FIVE = ["python", "java", "c", "cpp", "matlab"]
RUBY = "{extensions: [.rb], packages: [ruby], run: 'ruby {main} {arguments}'}"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a course with the assignments a and b. `own` is the languages of a, on line 4."""
    monkeypatch.chdir(tmp_path)

    def load(shared="", own=""):
        config = (
            "assignments:\n"
            "  b: {reference: ref.py}\n"
            "  a: {reference: ref.py,\n"
            f"      languages: {own}}}\n"
            f"languages: {shared}"
        )
        cases = {"testcases/a/1.in": "1", "testcases/b/1.in": "1"}
        write(tmp_path, {"config.yaml": config.encode(), "ref.py": "print(1)", **cases})
        return load_course(tmp_path / "config.yaml")

    return load


def languages(course, assignment):
    return course.exercises[assignment].packaging.languages


def test_three_keys_add_a_language(load):
    ruby = languages(load(f"{{ruby: {RUBY}}}"), "a")["ruby"]
    assert (ruby.extensions, ruby.packages) == ((".rb",), ("ruby",))
    assert (ruby.run, ruby.version_command) == (
        ("ruby", "{main}", "{arguments}"),
        ("ruby", "--version"),
    )
    assert (ruby.optional, ruby.gives_way) == (False, False)


def test_a_course_can_write_any_of_our_languages_as_we_do(load):
    ours = (ROOT / "grader/languages/builtin.yaml").read_text().partition("\nlanguages:\n")[2]
    for name in BUILTIN_LANGUAGES:
        ours = ours.replace(f"  {name}:", f"  our-{name}:")
    turned_off = "".join(f"  {name}: {{enabled: false}}\n" for name in BUILTIN_LANGUAGES)
    copies = languages(load(f"\n{turned_off}{ours}"), "a")
    for name, language in BUILTIN_LANGUAGES.items():
        assert replace(copies[f"our-{name}"], name=name, reading_digest="") == language


def test_an_assignments_change_goes_on_top_of_the_courses(load):
    course = load(
        "{cpp: {time_factor: 3, packages: [libgmp-dev]}}", "{cpp: {build: 'g++ -O2 {sources}'}}"
    )
    own, other = languages(course, "a")["cpp"], languages(course, "b")["cpp"]
    assert (own.build, own.dialects) == (("g++", "-O2", "{sources}"), ())
    assert (other.build, other.dialects) == (
        BUILTIN_LANGUAGES["cpp"].build,
        BUILTIN_LANGUAGES["cpp"].dialects,
    )
    for cpp in (own, other):
        assert (cpp.time_factor, cpp.packages) == (3, ("g++", "libgmp-dev"))
        assert (cpp.provision, cpp.toolchain_name) == (
            "the standard library, and libgmp-dev",
            "cpp",
        )


@pytest.mark.parametrize(
    "keys", ["packages: [python3-numpy]", "image: other", "environment: {A: b}", "version: echo 1"]
)
def test_an_assignment_that_changes_a_toolchain_has_its_own(load, keys):
    accepted = load(own=f"{{python: {{{keys}}}}}").accepted_languages
    assert accepted["python"] == BUILTIN_LANGUAGES["python"] != accepted["python (a)"]


@pytest.mark.parametrize(
    ("shared", "own", "in_a", "in_b"),
    [
        ("", "[go, python]", ["python", "go"], list(BUILTIN_LANGUAGES)),
        ("c, cpp", "{go: {enabled: true}, c: {enabled: false}}", ["cpp", "go"], ["c", "cpp"]),
        ("[c]", "{cpp: {time_factor: 2}}", ["c"], ["c"]),
        ("[c, go]", "{go: {time_factor: 2}, others: {enabled: false}}", ["go"], ["c", "go"]),
        ("[c]", f"{{ruby: {RUBY}}}", ["c", "ruby"], ["c"]),
    ],
)
def test_languages_are_turned_on_and_off_in_layers(load, shared, own, in_a, in_b):
    course = load(shared, own)
    assert (list(languages(course, "a")), list(languages(course, "b"))) == (in_a, in_b)


def test_the_packaged_assignments_keep_their_handouts_languages(load):
    course = load(f"{{ruby: {RUBY}, go: {{enabled: true}}}}")
    assert list(languages(course, "three-digits")) == FIRST_FIVE
    assert list(languages(course, "eight-puzzle")) == FIRST_FIVE


def test_a_language_that_the_course_names_is_not_optional(load):
    accepted = languages(load("{go: {enabled: true}}", "{rust: }"), "a")
    assert [name for name in accepted if accepted[name].optional] == ["javascript", "csharp"]


def test_an_extension_can_be_taken_from_a_language_that_is_off(load):
    course = load("{matlab: {enabled: false}, objc: {extensions: M, run: ./a.out}}")
    assert languages(course, "a")["objc"].extensions == (".m",)


@pytest.mark.parametrize(
    ("shared", "line", "said"),
    [
        ("pyhton: {time_factor: 2}", 6, "pyhton is not a known language. Did you mean python?"),
        ("ruby: {run: ruby}", 6, "A new language needs extensions and run."),
        ("ruby:\n  extensions: .rb", 6, "ruby has no run."),
        ("a b: {extensions: .rb, run: ruby}", 6, "must be a name of one word"),
        ("node:\n  run: node\n  extensions: .JS", 8, "gives .js to both javascript and node"),
        ("c:\n  extensions: [.c, .cc]", 7, "gives .cc to both c and cpp"),
        ("c:\n  extensions: [.tar.gz]", 7, "should be one extension"),
        ("c:\n  extensions: [.zip]", 7, "opens those files itself"),
        ("c:\n  extension: [.c]", 7, "Did you mean extensions?"),
        ("c:\n  complaint: 'error: ['", 7, "complaint is not a valid regular expression"),
        ("c:\n  complaint: '(a|b): .*'", 7, "must have no group that captures"),
        ("c:\n  local_import: use .*", 7, "must have one group that captures"),
        ("c:\n  place: '(?P<file>.*):'", 7, "must have a group (?P<line>"),
        ("c:\n  banner: '(?u)a'", 7, "banner is not a valid regular expression"),
        ("c:\n  doubts:\n  - {pattern: '*', reason: r}", 8, "pattern is not a valid"),
        ("c:\n  doubts:\n  - {pattern: a, reason: r, in_sorce: true}", 8, "mean in_source?"),
        ("c:\n  environment: {A=b: c}", 7, "can't be set"),
        ("others: {time_factor: 2}", 6, "takes only enabled"),
    ],
)
def test_a_wrong_language_is_reported_with_its_line(load, shared, line, said):
    with pytest.raises(SetupError) as error:
        load("\n" + textwrap.indent(shared, "  "))
    (problem,) = str(error.value).splitlines()
    assert problem.startswith(f"config.yaml:{line}: ")
    assert said in problem


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ("[jav]", "jav is not a known language. Did you mean java?"),
        ("[]", "languages leaves no language for a."),
        ("{c: {extensions: .py}}", "extensions gives .py to both python and c."),
    ],
)
def test_an_assignments_wrong_language_is_reported_with_its_line(load, own, said):
    with pytest.raises(SetupError, match=rf"^config\.yaml:4: {said}"):
        load(own=own)
