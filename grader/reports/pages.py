"""Renders the marker's HTML page, and a page for each student.

The pages open from disk and fetch nothing. Jinja escapes everything that goes into them. This
module also has the layout calculations that the files in `templates/` call.
"""

import base64
import functools
import hashlib
import itertools
import math
import shlex
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from grader.course.course import Course
from grader.model.findings import Picture, Tree, TreeNode, Verdict
from grader.model.results import (
    CaseResult,
    Owner,
    Results,
    SubmissionResult,
    points_of,
    points_text,
    worth,
)
from grader.reports import attention, causes
from grader.reports.pins import pinned_pages
from grader.reports.redaction import for_student
from grader.reports.summary import deduction_text, summarise
from grader.util import cache
from grader.util.numbers import out_of, rounded, scaled
from grader.util.text import counted, printable

FILE_NAME = "index.html"

# The character for each verdict in the grid. All are ASCII, so they have the same width in any
# monospaced font.
SIGNS = dict(zip(Verdict, ".~xCTMOB?!", strict=True))

_BINS = 10
# The width that a window of 1280 pixels has for the cases, beside the names, marks and notes.
_GRID_PIXELS = 850
_MIN_CELL_PIXELS, _MAX_CELL_PIXELS = 9, 14


@dataclass(frozen=True)
class Distribution:
    """The histogram and the averages of a class's marks, as percentages."""

    counts: list[int]
    """The number of marks in each tenth of the maximum. Full marks go in the last."""
    median: Fraction | None
    mean: Fraction | None


@dataclass(frozen=True)
class GridLayout:
    """The size of the marker's grid, which has a row per student and a cell per case."""

    cell_pixels: int
    cases_per_line: int


@dataclass
class TreeLayout:
    """The positions of a search tree's nodes, with the root on the left and a row per leaf."""

    nodes: list[tuple[TreeNode, int, float]] = field(default_factory=list)
    """Each node, with its column and row."""
    edges: list[tuple[int, float, float]] = field(default_factory=list)
    """For each edge, the parent's column and row, and the child's row."""
    rows: int = 0

    @property
    def columns(self) -> int:
        return 1 + max((column for _, column, _ in self.nodes), default=0)

    def _place(self, node: TreeNode, column: int) -> float:
        """Place a node midway between its first and last child, and return its row."""
        child_rows = [self._place(child, column + 1) for child in node.children]
        if child_rows:
            row = (child_rows[0] + child_rows[-1]) / 2
        else:
            row = self.rows
            self.rows += 1
        self.nodes.append((node, column, row))
        self.edges += [(column, row, child_row) for child_row in child_rows]
        return row

    @classmethod
    def of(cls, tree: Tree) -> "TreeLayout":
        layout = cls()
        for root in tree.roots:
            layout._place(root, 0)
        return layout


def student_page(
    result: SubmissionResult,
    course: Course,
    documents: Mapping[str, bytes],
    *,
    is_public: bool = False,
) -> str:
    """Return a student's page, which shows only what `for_student` allows.

    `documents` are the submission's, for the comments that are pinned to a PDF. With `is_public`,
    the result is of the public cases alone, and the page does not call it a mark.
    """
    exercise = course.exercises.get(result.assignment or "")
    public = {case.id: case for case in exercise.cases if not case.hidden} if exercise else {}
    view = for_student(result)
    page = templates().get_template("student.html")
    return page.render(
        result=view,
        summary=summarise(view),
        mark=_render_mark(view, None),
        pinned_pages=pinned_pages(view.comments, documents),
        public=public,
        is_public=is_public,
        group_names=exercise.groups if exercise else {},
    )


def on_scale(page: str, result: SubmissionResult, points: Fraction) -> str:
    """Return a student's page with the mark at its top given out of `points`."""
    # Students' and markers' text is escaped, so it can't contain these HTML comments.
    before, opening, rest = page.partition("<!--mark-->")
    _, closing, after = rest.partition("<!--/mark-->")
    if not closing:
        # An earlier release wrote this page.
        return page
    return before + opening + str(_render_mark(result, points)) + closing + after


def is_unfinished(page: str) -> bool:
    """Return True if a fault of ours kept an image out of a student's page."""
    return "<!--unfinished-->" in page


def _render_mark(result: SubmissionResult, points: Fraction | None) -> Markup:
    score = result.score
    if points is None or score is None or not result.max_score:
        points = result.max_score
    else:
        score = scaled(score, result.max_score, points)
    template = templates().get_template("student_mark.html")
    return Markup(template.render(result=result, score=score, points=points))


def markers_page(results: Results, paths: dict[Owner, str]) -> str:
    """Return the page for the whole class. `paths` says where each student's page is."""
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


@functools.cache
def templates() -> jinja2.Environment:
    """Return the Jinja environment that all the grader's pages share."""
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
        deduction_text=deduction_text,
        distribution=distribution,
        grid_layout=grid_layout,
        stripes=stripes,
        remarks=remarks,
        SIGNS=SIGNS,
        out_of=out_of,
        counted=counted,
        points_of=points_of,
        points_text=points_text,
        worth=worth,
        shell_words=shlex.join,
        lines=_lines,
        drawn=_render_picture,
    )
    return environment


def grid_layout(case_count: int) -> GridLayout:
    """Narrow the cells to fit the window. If that is not enough, give each row several lines."""
    case_count = max(case_count, 1)
    lines = math.ceil(case_count / (_GRID_PIXELS // _MIN_CELL_PIXELS))
    per_line = math.ceil(case_count / lines)
    return GridLayout(min(_GRID_PIXELS // per_line, _MAX_CELL_PIXELS), per_line)


def distribution(results: Sequence[SubmissionResult]) -> Distribution:
    percents = [percent for result in results if (percent := result.percent) is not None]
    bins = Counter(min(percent * _BINS // 100, _BINS - 1) for percent in percents)
    return Distribution(
        [bins[index] for index in range(_BINS)],
        statistics.median(percents) if percents else None,
        statistics.mean(percents) if percents else None,
    )


def remarks(cases: Sequence[CaseResult]) -> str:
    """Return the words by which a search of the class's page finds a student's mistakes."""
    failed = [case for case in cases if case.verdict is not Verdict.PASS]
    return " ".join(dict.fromkeys(case.remark for case in failed))


def stripes(cases: Sequence[CaseResult]) -> list[tuple[Verdict, str]]:
    """Run-length encode a line of the verdict grid. An element per cell would be too slow."""
    runs = itertools.groupby(case.verdict for case in cases)
    return [(verdict, SIGNS[verdict] * len(list(run))) for verdict, run in runs]


@functools.lru_cache(maxsize=4096)
def _render_picture(picture: Picture) -> Markup:
    """Render a picture. This is cached, as students with the same mistake get the same one."""
    macros: Any = templates().get_template("pictures.html").module
    if isinstance(picture, Tree):
        return Markup(macros.tree(picture, TreeLayout.of(picture)))
    return Markup(macros.grids(picture))


def _lines(text: str) -> Markup:
    """Escape text for a page, keeping its line breaks and spelling out other control characters."""
    return Markup("\n").join(printable(line.expandtabs(4)) for line in text.split("\n"))


def _finalize(value: object) -> object:
    """Prepare any value that a template prints: round a mark, or make a string printable."""
    if isinstance(value, Fraction):
        return rounded(value)
    return printable(value) if type(value) is str else value


class _TemplateCache(jinja2.BytecodeCache):
    """Keeps compiled templates in the user's cache folder."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        bucket.bytecode_from_string(cache.get(bucket.key) or b"")

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        cache.put(bucket.key, bucket.bytecode_to_string())
