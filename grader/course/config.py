"""Defines the schema of config.yaml, as one pydantic class for each of its sections.

Every key has a default, apart from any that a plug-in's own settings require.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    create_model,
    model_validator,
)

from grader.course.course import (
    FIXED_INPUT_DEDUCTION,
    FORBIDDEN_DEDUCTION,
    FORMAT_DEDUCTION,
    Criterion,
    Rubric,
)
from grader.course.datetimes import read_first_moment, read_last_moment, zone_named
from grader.course.languages import LanguageSections, languages_validator
from grader.intake.submission import PackagingIssue
from grader.model.assignment import Assignment
from grader.model.runs import Limits
from grader.model.schema import (
    DISTINCT,
    LOOSE_LIST,
    ONE_OR_MORE,
    Amount,
    CoursePath,
    Seconds,
    Section,
    section,
)
from grader.util.text import excerpt

BUILD_LIMITS = Limits(cpu_seconds=60, memory_mb=2048, disk_mb=256)


def config_schema(plug_ins: Mapping[str, type[Assignment]]) -> Any:
    """Build the schema of the whole file, for a course that has these assignments."""
    sections = {}
    for name, plug_in in plug_ins.items():
        schema = _assignment_schema(plug_in)
        is_optional = not any(field.is_required() for field in schema.model_fields.values())
        # To pydantic, a default of `...` means that the key is required.
        sections[name] = (schema, schema() if is_optional else ...)
    assignments = section("Assignments", sections)
    term = _term_schema(plug_ins)
    return create_model(
        "Config",
        __base__=CourseSection,
        __validators__={"check_languages": languages_validator(plug_ins)},
        assignments=(assignments, Field(default_factory=assignments)),
        term=(term, term()),
    )


def _term_schema(assignments: Collection[str]) -> Any:
    """Build the schema of `term`, whose weights and excused students are listed by assignment."""
    students = Annotated[
        tuple[str, ...],
        ONE_OR_MORE,
        Field(description="The ids or emails of those who are excused from one assignment."),
    ]
    weight = Annotated[
        Amount,
        OPTIONAL_PERCENT_SIGN,
        Field(description="One assignment's weight. The weights need not add up to 100."),
    ]
    excused = section("Excused", dict.fromkeys(assignments, (students, ())))
    weights = section("TermWeights", dict.fromkeys(assignments, (weight, None)))
    return create_model(
        "Term", __base__=TermSection, weights=(weights, weights()), excused=(excused, excused())
    )


def _assignment_schema(plug_in: type[Assignment]) -> Any:
    """Build a schema from the keys that every assignment has, and the plug-in's own."""
    settings, weights = plug_in.settings_schema, plug_in.weights_schema
    bases = (AssignmentSection, settings) if settings else (AssignmentSection,)
    fields: dict[str, Any] = {}
    if weights:
        description = "How a test case's points are shared between the parts of its answer."
        fields["weights"] = (weights, Field(weights(), description=description))
    return create_model("Assignment", __base__=bases, **fields)


OPTIONAL_PERCENT_SIGN = BeforeValidator(
    lambda text: text.rstrip("% ") if isinstance(text, str) else text
)
Percent = Annotated[Decimal, Field(ge=0, le=100, decimal_places=6), OPTIONAL_PERCENT_SIGN]


def check_site_url(url: str) -> str:
    """Return a site's address without a slash at its end, or raise `ValueError`."""
    try:
        parts = urlsplit(url)
        # Reading the port is what checks it.
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or set(url) & set(" ?#@\\"):
        raise ValueError(
            f'is "{excerpt(url, 60)}", but should be an address such as https://marks.example.org'
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


class SiteSection(Section):
    url: Annotated[str, AfterValidator(check_site_url)] = ""
    """The site's public address, such as `https://marks.example.org`. It starts with `http` or
    `https`, and may have a path.
    """


class WithPoints(Section):
    """A section that may be written as a bare number, which stands for `{points: NUMBER}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_number(cls, data: Any) -> Any:
        return {"points": data} if isinstance(data, str) else data


class _Level(WithPoints):
    points: Amount
    """The score for work at this level."""
    text: str = ""
    """What the student reads. If it is not set, they read the level's name."""


class _Comment(WithPoints):
    points: Annotated[Decimal, Field(ge=-1_000_000, le=1_000_000, decimal_places=6)] = Decimal(0)
    """The points that the comment adds to the item's score. A negative number takes points off."""
    text: str = ""
    """What the student reads. If it is not set, they read the comment's name."""


class ItemSection(WithPoints):
    """An item that only a person can mark, with its rubric."""

    points: Amount
    """The most that the item can earn. `report: 6` is short for `report: {points: 6}`."""
    bonus: bool = False
    """If true, its points are added to the mark but not to the maximum."""
    levels: dict[str, _Level] = Field(default_factory=dict)
    """The levels of the rubric, by name. A marker chooses one of them."""
    comments: dict[str, _Comment] = Field(default_factory=dict)
    """Comments that markers can reuse, by name."""

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        for name, level in self.levels.items():
            if level.points > self.points:
                raise ValueError(f"has a level, {name}, that is worth more than its own points")
        return self

    def rubric(self) -> Rubric:
        def criteria(given: dict[str, Any]) -> dict[str, Criterion]:
            return {
                name: Criterion(Fraction(entry.points), entry.text.strip() or name)
                for name, entry in given.items()
            }

        return Rubric(
            Fraction(self.points), criteria(self.levels), criteria(self.comments), self.bonus
        )


class GroupSection(WithPoints):
    """A group of cases. Without `points`, each of its cases keeps its own."""

    points: Amount | None = None
    """The group's total, which is shared among its test cases in proportion to their own points. If
    it is not set, each case keeps its own. `small: 40` is short for `small: {points: 40}`.
    """
    all_or_nothing: bool = False
    """If true, the group earns nothing unless all of its test cases pass."""
    needs: Annotated[tuple[str, ...], LOOSE_LIST, DISTINCT] = ()
    """Other groups whose test cases must all pass before this group earns anything."""
    bonus: bool = False
    """If true, the group's points are added to the mark but not to the maximum."""


class BuildLimitsSection(Section):
    cpu_seconds: Seconds | None = None
    """The CPU time, in seconds."""
    memory_mb: Annotated[int, Field(ge=32, le=1 << 20)] | None = None
    """The memory, in megabytes."""
    disk_mb: Annotated[int, Field(ge=1, le=1 << 16)] | None = None
    """The total size of the files that it writes, in megabytes."""
    output_mb: Annotated[int, Field(ge=1, le=1024)] | None = None
    """The size of what it prints on stdout, in megabytes. Printing on stderr never stops
    a program.
    """

    def over(self, limits: Limits) -> Limits:
        """Return `limits`, changed by the keys that this section sets."""
        return replace(limits, **self.model_dump(exclude_none=True))


class LimitsSection(BuildLimitsSection):
    processes: Annotated[int, Field(ge=8, le=4096)] | None = None
    """The number of processes and threads at one time."""


class LateSection(Section):
    percent_a_day: Percent = Decimal(5)
    """The percentage that is taken off for each day, or part of a day, after the deadline."""
    most_days: Annotated[int, Field(ge=0, le=3650)] = 3
    """How many days late work may be. Work that comes later than this scores nothing."""
    of: Literal["earned", "maximum"] = "earned"
    """Whether the percentage is of the points that the work earned, or of the
    assignment's maximum.
    """
    applied_by: Literal["grader", "course-system"] | None = None
    """Who takes the late deduction off the marks that go to Moodle or Canvas. If it is not set, you
    are asked when it first matters.
    """


class AttemptsSection(Section):
    per_day: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """The most attempts in any 24 hours. If it is not set, there is no limit."""
    total: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """The most attempts in all. If it is not set, there is no limit."""


def _read_time(text: Any, known: ValidationInfo) -> datetime:
    """Read a time, using the section's `time_zone` if the text has no zone of its own."""
    zone = known.data.get("time_zone")
    read = read_last_moment if known.field_name == "deadline" else read_first_moment
    moment = read(str(text), zone_named(zone) if zone else None)
    # pydantic leaves an invalid time_zone out of `known.data`, and has already reported it.
    if not moment.tzinfo and "time_zone" in known.data:
        raise ValueError("has no time zone. Add time_zone, such as Australia/Sydney")
    return moment


_Time = Annotated[datetime, BeforeValidator(_read_time)]


def _check_main_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise ValueError("must be a name such as Main: letters, digits and _, with no extension")
    return name


def _check_forbidden_name(name: str) -> str:
    # A handout writes a function as `sorted()`, a header as `<math.h>` and a macro as `vec!`.
    if not re.fullmatch(r"[<@.]?(?!\d)\w[\w.:/+-]{0,99}(?:>|\(\)|!)?", name):
        raise ValueError(
            f'is "{excerpt(name, 40)}", which is not a name such as sorted, os.system or std::sort'
        )
    return name


class AssignmentSection(Section):
    """The keys that every assignment has, whatever its plug-in."""

    main: Annotated[str, AfterValidator(_check_main_name)] | None = None
    """The name of the students' main file or class, with no extension. If you provide a driver,
    this is the driver's name. If it is not set, it comes from the assignment's name, so
    `word-ladder` has `WordLadder`.
    """
    provided: Annotated[tuple[CoursePath, ...], ONE_OR_MORE] = ()
    """Files or folders of your own, such as a driver or a library, which are copied into every
    student's program.
    """
    limits: LimitsSection = LimitsSection()
    """This assignment's own limits. Each key that you set replaces the course's."""
    time_zone: Annotated[str, AfterValidator(lambda name: zone_named(name) and name)] | None = None
    """The time zone of the assignment's times, such as `Australia/Sydney`. It is needed unless each
    time has a zone of its own.
    """
    deadline: _Time | None = None
    """When the work is due, such as `2027-03-12 23:59`. If it is not set, work is late only if the
    course system flags it as late.
    """
    opens: _Time | None = None
    """When students can start to hand in on the site. If it is not set, the assignment is open."""
    release: _Time | None = None
    """When students can see their marks on the site. If it is not set, a coordinator releases the
    marks with a button.
    """
    attempts: AttemptsSection = AttemptsSection()
    """How often a student may hand in on the site."""
    late: LateSection = LateSection()
    """The penalty for work that is handed in after the deadline."""
    teams: bool | None = None
    """Whether one member's work counts for their whole team in `people.csv`. If it is not set, it
    does, except on Moodle or when any two teammates have each handed in.
    """
    items: dict[str, ItemSection] = Field(default_factory=dict)
    """The things that a person marks, such as a report, by name."""
    groups: dict[str, GroupSection] = Field(default_factory=dict)
    """Points and rules for groups of test cases, by the group's name."""
    forbid: Annotated[
        tuple[Annotated[str, AfterValidator(_check_forbidden_name)], ...], LOOSE_LIST, DISTINCT
    ] = ()
    """The functions, modules and other names that the handout bans. The marker is asked about each
    one that a program uses.
    """
    line_hints: bool = True
    """If false, students are not told which lines of their program to look at."""
    try_edits: bool = True
    """If false, the grader never tries edits of its own on a copy of a program, as it otherwise
    does to find a faulty line, test a doubt or offer a repair.
    """
    languages: LanguageSections = Field(default_factory=dict)
    """This assignment's own changes to the languages, which apply on top of the course's. A list of
    names means those languages and no others.
    """

    @model_validator(mode="after")
    def _check_the_order_of_times(self) -> Self:
        for name, end in (("deadline", self.deadline), ("release", self.release)):
            if self.opens and end and end <= self.opens:
                raise ValueError(f"opens after its {name}")
        return self


_PACKAGING_DEDUCTIONS = {
    PackagingIssue.NESTED_FOLDER: "The program is inside an extra folder.",
    PackagingIssue.NESTED_ARCHIVE: "The student handed in a zip inside a zip.",
    PackagingIssue.MAIN_FILE_CASE: "The main file's name is in the wrong letter case.",
    PackagingIssue.MAIN_FILE_NAME: "The main file has another name, such as `solution.py`.",
    PackagingIssue.JAVA_PACKAGE: "A Java program has a `package` line.",
    PackagingIssue.IMPORT_CASE: "An import has the wrong letter case, as `node` for `Node.py`.",
    PackagingIssue.NOTEBOOK: "The program is a Jupyter notebook.",
    PackagingIssue.OTHER_PROGRAM: "There is a second version of the program, which was not marked.",
    PackagingIssue.SYSTEM_FILES: "There are files such as `__MACOSX` or `.DS_Store`.",
    PackagingIssue.BACKSLASHES: "The paths in a zip, or in `#include` lines, have backslashes.",
    PackagingIssue.LEGACY_NAMES: "The file names in a zip are not marked as UTF-8.",
    PackagingIssue.BYTE_ORDER_MARK: "A source file starts with a byte-order mark.",
    PackagingIssue.CRLF: "A source file has Windows line ends.",
    PackagingIssue.LEGACY_ENCODING: "A source file is not in UTF-8.",
    PackagingIssue.OWN_INPUT_FILE: "The student included an input file, such as `sample.txt`.",
    PackagingIssue.STALE_CLASS_FILES: "There are `.class` files beside their Java sources.",
    PackagingIssue.OTHER_DIALECT: "The program builds only with other compiler options.",
    PackagingIssue.HEADER_FOLDER: "The program builds only with `-I` for its folder of headers.",
}


def _deduction(default: int, when: str) -> tuple[Any, Decimal]:
    return Annotated[Percent, Field(description=when)], Decimal(default)


_Deductions = section(
    "Deductions",
    {
        FORMAT_DEDUCTION: _deduction(
            5,
            "Some answers are right, but their format is wrong. This never takes more than half "
            "of what those test cases earned.",
        ),
        FORBIDDEN_DEDUCTION: _deduction(
            100, "The program uses a name that `forbid` lists, and the marker does not allow it."
        ),
        FIXED_INPUT_DEDUCTION: _deduction(
            10,
            "An 8-puzzle program could be tested only by editing the board in its source or by "
            "renaming its tiles, and the marker accepted that.",
        ),
        **{issue.value: _deduction(0, _PACKAGING_DEDUCTIONS[issue]) for issue in PackagingIssue},
    },
)


class TermSection(Section):
    """The keys of `term`. `_term_schema` fills in the types that depend on the assignments."""

    weights: Any = None
    """How much each assignment counts towards the total that `grader term` writes."""
    late_days: Annotated[int, Field(ge=0, le=3650)] = 0
    """The free late days that each student has for the term. They are spent in the order of the
    deadlines.
    """
    excused: Any = None
    """The students who are excused from each assignment."""


class CourseSection(Section):
    """The top of the file. `config_schema` fills in the types that depend on the assignments."""

    limits: LimitsSection = LimitsSection()
    """What a student's program may use in one test case."""
    build_limits: BuildLimitsSection = BuildLimitsSection()
    """What the compiler may use to build one program."""
    base_image: str | None = None
    """The Debian or Ubuntu image on which each language's image is built. If it is not set,
    `debian:trixie-slim` is used.
    """
    languages: LanguageSections = Field(default_factory=dict)
    """Changes to the languages, and new languages, for the whole course. A list of names means
    those languages and no others.
    """
    assignments: Any = None
    """The settings of each assignment, under its name."""
    strict_format: bool = False
    """If true, a right answer in the wrong format fails its test case, and there is no `format`
    deduction.
    """
    deductions: _Deductions = _Deductions()  # type: ignore[valid-type]
    """The percentage to take off for each kind of fault, such as a wrong format."""
    site: SiteSection = SiteSection()
    """The settings of the site that `grader serve` runs."""
    term: Any = None
    """The settings that span the term's assignments."""
