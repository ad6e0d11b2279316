"""Gathers everything that a plug-in, or a course's checker, may import from the grader.

docs/reference/own-assignments.md covers checkers, and docs/architecture.md covers plug-ins.
"""

import importlib
from typing import TYPE_CHECKING, Any

from grader.model.assignment import (
    EXACT,
    MISSED,
    REFUTED,
    UNTESTED,
    Assignment,
    Authoring,
    Diagnosis,
    Fields,
    InputError,
    Judged,
    Mistake,
    Programs,
    ReferenceRuns,
    Theory,
)
from grader.model.cases import (
    UNEXPLAINED,
    Call,
    Case,
    Judgement,
    Key,
    Weights,
    split_status,
    with_status,
)
from grader.model.findings import Finding, Grid, Grids, Highlight, Role, Tree, TreeNode, Verdict
from grader.model.questions import Question, question_for_the_assignment
from grader.model.reading import NO_GROUP, NUMBER, LabelledReport, OutputReader, Piece, Reading
from grader.model.recipe import Discovery, OutOfTrialsError, Recipe, RecipeFinder, Trials
from grader.model.runs import MAX_TYPED_LINES, Run
from grader.model.truncate import Excerpt, truncate
from grader.util.comments import first_comment
from grader.util.errors import InvalidCaseError, SetupError, UnsoundKeyError
from grader.util.text import counted, decode, excerpt, listed

if TYPE_CHECKING:
    from grader.model.schema import (
        DISTINCT,
        LOOSE_LIST,
        ONE_OR_MORE,
        SHELL_WORDS,
        Amount,
        CaseSpec,
        CoursePath,
        InputFileName,
        Section,
        WeightsSpec,
        existing_path,
        read_files,
        require_nothing_private,
    )

__all__ = [
    "DISTINCT",
    "EXACT",
    "LOOSE_LIST",
    "MAX_TYPED_LINES",
    "MISSED",
    "NO_GROUP",
    "NUMBER",
    "ONE_OR_MORE",
    "REFUTED",
    "SHELL_WORDS",
    "UNEXPLAINED",
    "UNTESTED",
    "Amount",
    "Assignment",
    "Authoring",
    "Call",
    "Case",
    "CaseSpec",
    "CoursePath",
    "Diagnosis",
    "Discovery",
    "Excerpt",
    "Fields",
    "Finding",
    "Grid",
    "Grids",
    "Highlight",
    "InputError",
    "InputFileName",
    "InvalidCaseError",
    "Judged",
    "Judgement",
    "Key",
    "LabelledReport",
    "Mistake",
    "OutOfTrialsError",
    "OutputReader",
    "Piece",
    "Programs",
    "Question",
    "Reading",
    "Recipe",
    "RecipeFinder",
    "ReferenceRuns",
    "Role",
    "Run",
    "Section",
    "SetupError",
    "Theory",
    "Tree",
    "TreeNode",
    "Trials",
    "UnsoundKeyError",
    "Verdict",
    "Weights",
    "WeightsSpec",
    "counted",
    "decode",
    "excerpt",
    "existing_path",
    "first_comment",
    "listed",
    "question_for_the_assignment",
    "read_files",
    "require_nothing_private",
    "split_status",
    "truncate",
    "with_status",
]


def __getattr__(name: str) -> Any:
    """Import the schemas on first use. They need pydantic, which the students' kit lacks."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("grader.model.schema"), name)
