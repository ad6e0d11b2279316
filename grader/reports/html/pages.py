"""Renders the marker's page, and one for each student."""

import base64
import functools
import hashlib
import itertools
import shlex
from fractions import Fraction
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from grader.course.course import Course
from grader.model.owners import Owner
from grader.model.pictures import Picture, Tree
from grader.model.results import Results, SubmissionResult, points_of
from grader.reports import attention, causes
from grader.reports.html import overview
from grader.reports.html.tree_layout import TreeLayout
from grader.reports.redaction import for_student
from grader.util import cache
from grader.util.numbers import out_of, rounded
from grader.util.text import counted, printable

FILE_NAME = "index.html"


def student_page(result: SubmissionResult, course: Course) -> str:
    exercise = course.exercises.get(result.assignment or "")
    public = {case.id: case for case in exercise.cases if not case.hidden} if exercise else {}
    names = exercise.groups if exercise else {}
    page = templates().get_template("student.html")
    return page.render(result=for_student(result), public=public, group_names=names)


def markers_page(results: Results, paths: dict[Owner, str]) -> str:
    script = files(__package__).joinpath("templates/grid.js").read_text("utf-8")
    groups = itertools.groupby(results.submissions, lambda result: result.assignment)
    return (
        templates()
        .get_template("marker.html")
        .render(
            results=results,
            groups=[(assignment, list(group)) for assignment, group in groups],
            unsettled=attention.submissions_to_check(results.submissions),
            reminders=attention.item_reminders(results.submissions),
            paths=paths,
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


@functools.lru_cache(maxsize=4096)
def _render_picture(picture: Picture) -> Markup:
    """Renders a picture. It is cached, as students with the same mistake get the same one."""
    macros: Any = templates().get_template("pictures.html").module
    if isinstance(picture, Tree):
        return Markup(macros.tree(picture, TreeLayout.of(picture)))
    return Markup(macros.grids(picture))


def _lines(text: str) -> Markup:
    """Text that keeps its line breaks, and no other control character."""
    return Markup("\n").join(printable(line.expandtabs(4)) for line in text.split("\n"))


def _finalize(value: object) -> object:
    if isinstance(value, Fraction):
        return rounded(value)
    return printable(value) if type(value) is str else value


class _TemplateCache(jinja2.BytecodeCache):
    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        bucket.bytecode_from_string(cache.get(bucket.key) or b"")

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        cache.put(bucket.key, bucket.bytecode_to_string())


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_TemplateCache(),
    )
    environment.globals.update(
        attention=attention,
        causes=causes,
        overview=overview,
        out_of=out_of,
        counted=counted,
        points_of=points_of,
        shell_words=shlex.join,
        lines=_lines,
        drawn=_render_picture,
    )
    return environment
