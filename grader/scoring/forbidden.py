"""Looks for the names that an assignment forbids, and asks the marker about each one in use.

Only the student's own code counts, and only the files that the program is made of. A test or an old
draft that was handed in beside it may use anything.
"""

import re
import time
import unicodedata
from collections.abc import Mapping
from fractions import Fraction
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.course.course import FORBIDDEN_DEDUCTION, Runnable
from grader.languages.names import Code, mentions_of, parts_of, uses_of
from grader.model.cases import words_in_calls
from grader.model.findings import Finding, Role
from grader.model.questions import Kind, Question, Topic
from grader.scoring.questions import Doubts, decision_note, verdict_option
from grader.util.numbers import rounded
from grader.util.text import counted, excerpt

USES_A_FORBIDDEN_NAME = "uses-forbidden-name"

_LINES_SHOWN = 5
# This is enough for about 20,000 lines of code.
_MAX_CPU_SECONDS = 5
# A file with one of these names is imported by the name of its folder.
_FOLDER_MODULES = ("__init__", "index", "mod")


class ForbiddenUse(NamedTuple):
    """One forbidden name, with the lines on which a program uses it."""

    name: str
    message: str
    lines: tuple[str, ...]
    may_be_another: bool

    def finding(self, *, needs_a_person: bool = False) -> Finding:
        return Finding(
            USES_A_FORBIDDEN_NAME,
            self.message,
            self.lines,
            needs_a_person=needs_a_person,
            subject=self.name,
        )


def forbidden_uses(runnable: Runnable) -> list[ForbiddenUse]:
    """Return the forbidden names that a program uses."""
    program, names = runnable.program, runnable.exercise.forbidden
    if not names:
        return []
    texts = _own_sources(runnable)
    # Making tokens is slow, and most programs don't have the name even in a comment.
    everything = unicodedata.normalize("NFKC", "\n".join(texts.values()))
    present = [name for name in names if parts_of(name)[-1] in everything]
    try:
        sources = _sources_in_use(runnable, texts) if present else {}
    except TimeoutError:
        sources = None

    found = []
    for name in present:
        if sources is None:
            uses = mentions_of(name, texts)
        else:
            uses = uses_of(name, sources, program.language)
        # The first line is the one that the marker is sure to read, so it should be a real use.
        uses.sort(key=lambda use: use.may_be_another)
        places = list(dict.fromkeys((use.path, use.line) for use in uses))
        if not places:
            continue
        lines = []
        for path, number in places[:_LINES_SHOWN]:
            line = texts[path].split("\n")[number - 1].strip()
            lines.append(f"{excerpt(_name_for(path, runnable))}:{number}: {excerpt(line, 200)}")
        if more := places[_LINES_SHOWN:]:
            lines.append(f"and {counted(len(more), 'more line')}")
        message = f"The handout forbids {name}, and the program uses it."
        if sources is None:
            message = (
                f"The handout forbids {name}. That word is in the program, which is too long for "
                "us to check how it is used."
            )
        elif uses[0].may_be_another:
            message = (
                f"The handout forbids {name}. The program uses that name, but perhaps for a "
                "variable or a function of its own. If so, rename it."
            )
        found.append(ForbiddenUse(name, message, tuple(lines), uses[0].may_be_another))
    return found


def settle_forbidden_uses(
    uses: list[ForbiddenUse], earned: Fraction, percent: Fraction, doubts: Doubts
) -> list[Finding]:
    """Return the findings about the uses, and ask about those whose answer could change the mark.

    `earned` is what the cases have earned, of which a use that is not allowed costs `percent`.
    """
    if not earned:
        return [use.finding() for use in uses]
    answers = [doubts.answer_to(Topic(_code_for(use)), can_pass=True) for use in uses]
    # The deduction is made only once, so after one ruling against the student nothing is left open.
    is_settled = any(answer and not answer.value.passes for answer in answers)
    findings = []
    for use, answer in zip(uses, answers, strict=True):
        if answer and answer.value.passes:
            findings.append(decision_note(f"The marker allowed {use.name}: {answer.reason}"))
        elif answer:
            message = f"The marker did not allow {use.name}: {answer.reason}"
            findings += [use.finding(), Finding(FORBIDDEN_DEDUCTION, message, role=Role.DECISION)]
        elif is_settled:
            findings.append(use.finding())
        else:
            findings.append(use.finding(needs_a_person=True))
            doubts.open.append(_question_about(use, earned, percent))
    return findings


def _question_about(use: ForbiddenUse, earned: Fraction, percent: Fraction) -> Question:
    code, penalty = _code_for(use), f"Take {rounded(percent)}% off what its cases earn"
    options = (
        verdict_option("pass", code, "Allow it", "This use does not break the handout's rule."),
        verdict_option("fail", code, penalty, "The handout forbids it."),
    )
    title = f"Uses {use.name}, which is forbidden"
    if use.may_be_another:
        title = f"Has something called {use.name}, which may be its own"
    return Question(code, Kind.UPLOAD, title, (use.finding(),), options, earned * percent / 100)


def _code_for(use: ForbiddenUse) -> str:
    """Return the question's code. Each name has its own, so allowing one allows no other."""
    return f"uses-{'.'.join(parts_of(use.name))}"


def _own_sources(runnable: Runnable) -> dict[str, str]:
    """Return the text of each source that is built, other than those that the course provides."""
    program, packaging = runnable.program, runnable.exercise.packaging
    # A student may have a provided file under another name, and so may we, to fit an import.
    courses_code = set(packaging.provided.values()) - {b""}
    own = {}
    for path, text in program.without_provided().sources.items():
        if program.files[path] not in courses_code:
            own[path] = text
    return own


def _sources_in_use(runnable: Runnable, own: Mapping[str, str]) -> dict[str, Code]:
    """Return those of the student's sources that the program is made of, each text only once.

    These are the main file, those that are compiled with it, and any that is named in one of
    them or in a call.
    """
    program, language = runnable.program, runnable.program.language
    texts = program.sources
    assert runnable.submission.program
    pending = [program.path_of(one.main) for one in (program, runnable.submission.program)]
    if "{sources}" in language.build:
        for path in map(program.path_of, program.source_sets[0]):
            # A compiled file with an entry point of its own is a test, unless something names it.
            if not (language.entry_point and re.search(language.entry_point, texts.get(path, ""))):
                pending.append(path)

    unreached = {path: _names_of_file(path) for path in texts}
    called = words_in_calls(runnable.exercise.cases)
    pending += [path for path, words in unreached.items() if words <= called]
    deadline = time.thread_time() + _MAX_CPU_SECONDS
    seen_texts = set()
    sources = {}
    for path in pending:
        if unreached.pop(path, None) is None or texts[path] in seen_texts:
            continue
        seen_texts.add(texts[path])
        if path in own:
            sources[path] = Code(texts[path], language, deadline)
            mentioned = sources[path].words
        else:
            # The course's code can be long, and is not worth making into tokens for each student.
            mentioned = frozenset(parts_of(texts[path]))
        pending += [other for other, words in unreached.items() if words <= mentioned]
    return sources


def _names_of_file(path: str) -> set[str]:
    """Return the words that another file must have in order to refer to this one."""
    file = PurePosixPath(path)
    is_named_by_its_folder = file.stem in _FOLDER_MODULES or file.suffix == ".go"
    return set(parts_of((is_named_by_its_folder and file.parent.name) or file.stem))


def _name_for(path: str, runnable: Runnable) -> str:
    """Return the name under which the student handed a file in. We may have renamed our copy."""
    files, handed_in = runnable.program.files, runnable.submission.handed_in
    if path not in handed_in:
        for other, contents in files.items():
            if other in handed_in and contents == files[path]:
                return other
    return path
