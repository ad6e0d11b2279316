"""`grader init`: lays out the folder of a new course.

The course has either the packaged assignments, with hidden cases that no other course has, or one
assignment of its own, made from the teacher's reference program.
"""

import contextlib
import json
import shutil
import signal
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from grader.assignments.registry import default_registry
from grader.authoring.drafts import as_yaml
from grader.authoring.generate import Generated, generate
from grader.course.files import CASES_NAME, CONFIG_NAME, SUBMISSIONS_NAME, CourseFiles
from grader.course.loading import NAME_RULE, is_assignment_name, load_assignments, usual_main_name
from grader.course.location import packaged_course
from grader.course.trust import trust
from grader.marking.context import Context
from grader.model.assignment import Fields
from grader.runner.pool import usable_cores
from grader.util.errors import CaseError, SetupError
from grader.util.files import make_folder, save

_REFERENCE_FOLDER = "reference"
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

_CONFIG = """\
# The test cases are under testcases/{name}/. Paths start at this file's folder.
assignments:
  {name}:
    main: {main}    # the students' main file or class
    reference: {reference}
    compare: lines    # exact, lines or tokens
    # tolerance: 1e-6                   # for numbers, with tokens
    # checker: checkers/{name}.py       # in place of compare, where many answers are right
    # mistakes: reference/mistakes      # wrong programs. Each one's first comment is its advice
    # generator: reference/cases.py     # given a seed, it prints one case as YAML
"""
_CASES_HELP = """\
# The expected output of each case is what the reference prints. A case may have:
#
#   - name: small
#     group: part-1                     # a column in the table of marks
#     arguments: [fast, input.txt]
#     files: {input.txt: "1 2 3\\n"}
#     stdin: "4 5\\n"
#     points: 2
#     hidden: true
#
# Each NAME.in in this folder is a case too, given on stdin. Those in hidden/ are hidden.
"""


def start_course(folder: Path, seed: int, only: str | None = None) -> None:
    """Write a course with the packaged assignments, or `only` one, and new hidden cases."""
    _require_no_course(folder)
    packaged = packaged_course()
    assignments = load_assignments(packaged / CONFIG_NAME)
    if only and only not in assignments:
        names = ", ".join(assignments)
        raise SetupError(f"{only} is not packaged, as are {names}. Give its --reference.")
    chosen = [only] if only else list(assignments)
    hidden = dict(zip(chosen, _generate_all(chosen, seed), strict=True))
    try:
        for name, generated in hidden.items():
            (folder / SUBMISSIONS_NAME / name).mkdir(parents=True, exist_ok=True)
            cases = folder / CASES_NAME / name
            cases.mkdir(parents=True)
            if (public := packaged / CASES_NAME / name / "public.yaml").exists():
                shutil.copyfile(public, cases / public.name)
            if generated:
                save(cases / "hidden.yaml", generated.text.encode())
        shutil.copyfile(packaged / CONFIG_NAME, folder / CONFIG_NAME)
    except OSError as error:
        raise SetupError(f"{folder} can't be written: {error.strerror}.") from error
    trust(folder / CONFIG_NAME)


def start_own_course(folder: Path, name: str, reference: Path, sandbox: str) -> bool:
    """Write a course around a reference program. Return True if it was given a first case.

    Nothing is written unless the reference builds.
    """
    if name in default_registry().named:
        raise SetupError(f"{name} is packaged, and has a reference. Choose another name.")
    if not is_assignment_name(name):
        raise SetupError(f"The assignment's name {NAME_RULE}.")
    _require_no_course(folder)
    reference = reference.resolve()
    if folder.resolve().is_relative_to(reference):
        raise SetupError(f"{folder} can't be inside the reference. Choose another folder.")
    is_inside = reference.is_relative_to(folder.resolve())
    kept_at = reference if is_inside else folder.resolve() / _REFERENCE_FOLDER / reference.name
    if kept_at.exists() and not is_inside:
        raise SetupError(f"{kept_at} is there already, so nothing was changed.")
    main, sample = _try_reference(name, reference, sandbox)

    cases = as_yaml(name, [{"name": "first", **sample}]) if sample is not None else None
    try:
        if not is_inside:
            make_folder(folder, private=False)
            make_folder(kept_at.parent)
            _copy(reference, kept_at)
        (folder / SUBMISSIONS_NAME / name).mkdir(parents=True, exist_ok=True)
        (folder / CASES_NAME / name).mkdir(parents=True)
        text = _CASES_HELP + (cases or f"assignment: {name}\ncases: []\n")
        (folder / CASES_NAME / name / "public.yaml").write_text(text, "utf-8")
        config = _config_text(name, main, kept_at.relative_to(folder.resolve()))
        (folder / CONFIG_NAME).write_text(config, "utf-8")
    except OSError as error:
        raise SetupError(f"{folder} can't be written: {error.strerror or error}.") from error
    trust(folder / CONFIG_NAME)
    return sample is not None


def _require_no_course(folder: Path) -> None:
    for name in (CONFIG_NAME, "config.yml", CASES_NAME):
        if (folder / name).exists():
            raise SetupError(f"{folder / name} is there already, so nothing was changed.")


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


def _try_reference(name: str, reference: Path, sandbox: str) -> tuple[str, Fields | None]:
    """Return the students' main name, and the first sample input that the reference answers."""
    samples = [
        {"name": str(at), "time_limit": _SAMPLE_SECONDS, **fields}
        for at, fields in enumerate(_SAMPLE_INPUTS)
    ]
    main = _main_name(name, reference)
    with tempfile.TemporaryDirectory() as scratch:
        files = CourseFiles(Path(scratch, CONFIG_NAME), Path(scratch, "samples.yaml"))
        files.config.write_text(_config_text(name, main, reference), "utf-8")
        files.cases.write_text(as_yaml(name, samples), "utf-8")
        context = Context(files, sandbox, quiet=True)
    programs, cases = context.programs(name), context.course.exercises[name].cases
    (printed,) = programs.attempts([reference], cases)
    for fields, case, stdout in zip(_SAMPLE_INPUTS, cases, printed, strict=True):
        try:
            if stdout and stdout.strip() and programs.outputs(reference, [case]):
                return main, fields
        except CaseError:
            continue
    return main, None


def _main_name(assignment: str, reference: Path) -> str:
    """Return the reference's own name if it would suit the students' main file, or the default."""
    stem = reference.stem
    is_usable = stem.isidentifier() and stem.isascii() and stem.lower() not in _STAFF_NAMES
    return stem if reference.is_file() and is_usable else usual_main_name(assignment)


def _config_text(name: str, main: str, reference: Path) -> str:
    path = reference.as_posix()
    is_plain = all(character.isalnum() or character in "/._-" for character in path)
    return _CONFIG.format(
        name=name, main=main, reference=path if is_plain else json.dumps(path, ensure_ascii=False)
    )


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".*"))
    else:
        shutil.copyfile(source, target)
