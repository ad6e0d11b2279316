"""Starts a course, or adds an assignment to one, for `grader init`.

The assignment is either a packaged one, with hidden cases that no other course has, or one of the
course's own, made from the teacher's reference program. `kattis/` makes one from a problem package.
"""

import ast
import contextlib
import json
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from grader.authoring.config_text import with_assignment
from grader.authoring.drafts import as_yaml
from grader.authoring.editor_schemas import CASES_SCHEMA_LINE
from grader.authoring.generate import Generated, generate
from grader.authoring.new_assignment import (
    NEW_CONFIG,
    REFERENCE_FOLDER,
    NewAssignment,
    all_or_nothing,
    existing_config,
    new_assignment,
)
from grader.course.files import CASES_NAME, CONFIG_NAME, SUBMISSIONS_NAME, CourseFiles
from grader.course.loading import (
    load_assignments,
    load_course,
    usual_main_name,
)
from grader.course.location import packaged_course
from grader.course.trust import trust
from grader.marking.context import Context
from grader.model.assignment import Fields
from grader.runner.pool import usable_cores
from grader.util.errors import CaseError, SetupError
from grader.util.text import squashed

# A reference with one of these names does not tell us what the students' main file is called.
_STAFF_NAMES = ("ref", "reference", "sol", "solution", "model", "answer")

# We don't know what input the reference takes, so it is tried on each of the usual kinds.
_SAMPLE_INPUTS: tuple[Fields, ...] = (
    {"stdin": "3 4\n"},
    {"stdin": "3\n"},
    {"stdin": "3\n1 2 3\n"},
    {"stdin": "3\n4\n"},
    {"arguments": ["3", "4"]},
    {"arguments": ["3"]},
    {"arguments": ["input.txt"], "files": {"input.txt": "3 4\n"}},
    {"arguments": ["input.txt"], "files": {"input.txt": "3\n"}},
    {},
)
_SAMPLE_SECONDS = 2

_ENTRY = """\
{name}:
  main: {main}    # the name of the students' main file or class
{own_lines}\
  # deadline: 2027-03-12 23:59
  # time_zone: Australia/Sydney
  # limits: {{cpu_seconds: 5}}    # for each test case
  # items: {{report: 10}}         # points for something that you mark yourself
"""
_REFERENCE_LINES = """\
  reference: {reference}    # your solution, which gives the right answers
  # compare: lines              # or exact, or tokens. If unset, you are asked about near misses
  # tolerance: 1e-6             # how far a number may be from the right one
  # checker: checkers/{name}.py    # your own judge, for when many answers are right
  # mistakes: reference/mistakes     # wrong programs, each with advice in its first comment
  # generator: reference/cases.py    # a program that prints one random test case
"""
_CALLS_HELP = """\
# Each test case calls a function, and expects the value that your solution returns. Remove the []
# from the last line, and write cases like these, with real values in place of the parameters:
#
{examples}#
# A case may also have group, points, hidden, and raises (the name of an exception).
"""
_CASES_HELP = """\
# The right answer to each test case is what your solution prints. A case may have these keys:
#
#   - name: small
#     group: part-1                     # a column in the table of marks
#     arguments: [fast, input.txt]
#     files: {input.txt: "1 2 3\\n"}
#     stdin: "4 5\\n"
#     points: 2
#     hidden: true
#
# A file called NAME.in in this folder is a test case too, and the program reads it on stdin.
# Students don't see the cases that are in a folder called hidden/.
"""


@dataclass(frozen=True)
class FirstCases:
    """Says whether `init` wrote a first case for a new assignment, or found functions to call."""

    has_a_case: bool
    functions: list[str]
    """An example call of each function, such as `area(w, h)`, if the reference is only a module."""


def add_packaged_assignments(folder: Path, seed: int, only: str | None = None) -> None:
    """Give a course the packaged assignments, or `only` one, with new hidden cases."""
    config = existing_config(folder)
    if config and not only:
        raise SetupError(
            f"{config} is there already, so nothing was changed. To add an assignment to that "
            "course, give --assignment or --from."
        )
    packaged = packaged_course()
    assignments = load_assignments(packaged / CONFIG_NAME)
    if only and only not in assignments:
        names = ", ".join(assignments)
        raise SetupError(
            f"{only} is not one of the packaged assignments, which are {names}. To make it an "
            "assignment of your own, name your solution with --reference."
        )
    if config and only:
        _require_no_cases(config, only)
    chosen = [only] if only else list(assignments)
    hidden = dict(zip(chosen, _generate_all(chosen, seed), strict=True))
    with all_or_nothing(folder) as additions:
        # Every config has the packaged assignments, whether or not it names them.
        if config:
            additions.keep_packaged_cases(apart_from=chosen[0])
        else:
            text = NEW_CONFIG
            for name in chosen:
                main = assignments[name].main_name
                text = with_assignment(text, _ENTRY.format(name=name, main=main, own_lines=""))
            additions.write(Path(CONFIG_NAME), text, private=False)
        additions.add_schemas()
        for name, generated in hidden.items():
            cases = Path(CASES_NAME, name)
            additions.make_folder(Path(SUBMISSIONS_NAME, name))
            additions.make_folder(cases)
            if (packaged / cases / "public.yaml").exists():
                public = CASES_SCHEMA_LINE + (packaged / cases / "public.yaml").read_text("utf-8")
                additions.write(cases / "public.yaml", public.encode(), private=False)
            if generated:
                secret = CASES_SCHEMA_LINE + generated.text
                additions.write(cases / "hidden.yaml", secret.encode(), private=True)
    trust(config or folder / CONFIG_NAME)


def add_own_assignment(folder: Path, name: str, reference: Path, sandbox: str) -> FirstCases:
    """Add an assignment whose answers come from the teacher's reference program.

    Nothing is written unless the reference builds.
    """
    reference, course = reference.resolve(), folder.resolve()
    if course.is_relative_to(reference):
        raise SetupError(f"{folder} can't be inside the reference. Choose another folder.")
    with new_assignment(folder, name) as new:
        if reference.is_relative_to(course):
            kept_at = reference.relative_to(course)
        else:
            kept_at = Path(REFERENCE_FOLDER, reference.name)
            if (course / kept_at).exists() and existing_config(folder):
                # Each of a course's references may well be called solution.py.
                kept_at = Path(REFERENCE_FOLDER, name, reference.name)
            _copy(reference, new.reserve(kept_at))
        main = _main_name(name, reference)
        sample = _first_answered_sample(new, _entry(name, main, reference), reference, sandbox)
        functions = _functions_of(reference, main) if sample is None else []
        cases_text = CASES_SCHEMA_LINE + _cases_text(name, sample, functions)
        (new.cases / "public.yaml").write_text(cases_text, "utf-8")
        new.add_to_course(_entry(name, main, kept_at))
    return FirstCases(sample is not None, functions)


def _require_no_cases(config: Path, name: str) -> None:
    cases = config.parent / CASES_NAME
    if cases.exists() and load_course(config, cases, inputs_only=True).exercises[name].cases:
        raise SetupError(f"{cases} has cases for {name} already, so nothing was changed.")


def _generate_all(names: list[str], seed: int) -> list[Generated | None]:
    """Generate each assignment's hidden cases, in parallel if there are several cores."""
    work = partial(_generate_hidden_cases, seed)
    if (workers := min(len(names), usable_cores())) > 1:
        # Some systems lack the semaphores that a pool needs.
        with contextlib.suppress(OSError, NotImplementedError):
            # Ctrl-C ends a worker at once, and is reported by this process alone.
            on_interrupt = (signal.SIGINT, signal.SIG_DFL)
            pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=on_interrupt)
            with pool:
                return list(pool.map(work, names))
    return list(map(work, names))


def _generate_hidden_cases(seed: int, name: str) -> Generated | None:
    files = CourseFiles(packaged_course() / CONFIG_NAME, packaged_course() / CASES_NAME)
    context = Context(files, quiet=True, inputs_only=True)
    if not context.course.assignments[name].authoring.can_draw:
        return None
    return generate(context, name, seed, None, hidden=True)


def _first_answered_sample(
    new: NewAssignment, entry: str, reference: Path, sandbox: str
) -> Fields | None:
    """Return the first made-up input that the reference answers, or None if it answers none."""
    samples = [
        {"name": str(at), "time_limit": _SAMPLE_SECONDS, **fields}
        for at, fields in enumerate(_SAMPLE_INPUTS)
    ]
    samples_file = new.folder / "samples.yaml"
    samples_file.write_text(as_yaml(new.name, samples), "utf-8")
    context = new.try_with(entry, sandbox, samples_file)
    programs, cases = context.programs(new.name), context.course.exercises[new.name].cases
    (printed,) = programs.attempts([reference], cases)
    for fields, case, stdout in zip(_SAMPLE_INPUTS, cases, printed, strict=True):
        try:
            if stdout and stdout.strip() and programs.outputs(reference, [case]):
                return fields
        except CaseError:
            continue
    return None


def _functions_of(reference: Path, main: str) -> list[str]:
    """Return a call of each public function of a Python reference, such as `area(w, h)`."""
    sources = sorted(reference.glob("*.py")) if reference.is_dir() else [reference]
    if len(sources) > 1:
        names = (squashed(reference.name), squashed(main), "main")
        sources = [path for path in sources if squashed(path.stem) in names]
    if not sources or sources[0].suffix.lower() != ".py":
        return []
    try:
        module = ast.parse(sources[0].read_bytes())
    except (SyntaxError, ValueError):
        # It did build, so the sandbox has a later Python than ours.
        return []
    calls = []
    for statement in module.body:
        if isinstance(statement, ast.FunctionDef):
            parameters = [each.arg for each in (*statement.args.posonlyargs, *statement.args.args)]
            if statement.name == "main":
                # This is a whole program, which wants some other input than ours.
                return []
            if not statement.name.startswith("_"):
                calls.append(f"{statement.name}({', '.join(parameters)})")
    return calls if all(map(_only_defines, module.body)) else []


def _only_defines(statement: ast.stmt) -> bool:
    """Return False if a top-level statement does work, as in a script and not in a module."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    return not isinstance(statement, ast.For | ast.While | ast.With)


def _cases_text(name: str, sample: Fields | None, functions: list[str]) -> str:
    if sample is not None:
        return _CASES_HELP + as_yaml(name, [{"name": "first", **sample}])
    examples = ""
    for call in functions:
        examples += f"#   - {{name: {call.partition('(')[0]}, call: '{call}'}}\n"
    help_text = _CALLS_HELP.format(examples=examples) if functions else _CASES_HELP
    return f"{help_text}assignment: {name}\ncases: []\n"


def _main_name(assignment: str, reference: Path) -> str:
    """Return the reference's own name if it would suit the students' main file, or the default."""
    stem = reference.stem
    is_usable = stem.isidentifier() and stem.isascii() and stem.lower() not in _STAFF_NAMES
    return stem if reference.is_file() and is_usable else usual_main_name(assignment)


def _entry(name: str, main: str, reference: Path) -> str:
    """Return the lines of config.yaml for an assignment of the course's own."""
    path = reference.as_posix()
    is_plain = all(character.isalnum() or character in "/._-" for character in path)
    written = path if is_plain else json.dumps(path, ensure_ascii=False)
    own_lines = _REFERENCE_LINES.format(name=name, reference=written)
    return _ENTRY.format(name=name, main=main, own_lines=own_lines)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".*"))
    else:
        shutil.copyfile(source, target)
