"""The schema of config.yaml, as one pydantic class for each of its sections.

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
        __base__=Section,
        __validators__={"check_languages": languages_validator(plug_ins)},
        limits=(LimitsSection, LimitsSection()),
        build_limits=(BuildLimitsSection, BuildLimitsSection()),
        base_image=(str | None, None),
        languages=(LanguageSections, {}),
        assignments=(assignments, Field(default_factory=assignments)),
        strict_format=(bool, False),
        deductions=(_Deductions, _Deductions()),
        site=(SiteSection, SiteSection()),
        term=(term, term()),
    )


def _term_schema(assignments: Collection[str]) -> Any:
    """Build the schema of `term`, whose weights and excused students are listed by assignment."""
    students = Annotated[tuple[str, ...], ONE_OR_MORE]
    excused = section("Excused", dict.fromkeys(assignments, (students, ())))
    weights = section("TermWeights", dict.fromkeys(assignments, (_TermWeight, None)))
    return create_model(
        "Term",
        __base__=Section,
        weights=(weights, weights()),
        late_days=(Annotated[int, Field(ge=0, le=3650)], 0),
        excused=(excused, excused()),
    )


def _assignment_schema(plug_in: type[Assignment]) -> Any:
    """Build a schema from the keys that every assignment has, and the plug-in's own."""
    settings, weights = plug_in.settings_schema, plug_in.weights_schema
    bases = (AssignmentSection, settings) if settings else (AssignmentSection,)
    fields: dict[str, Any] = {"weights": (weights, weights())} if weights else {}
    fields["languages"] = (LanguageSections, {})
    return create_model("Assignment", __base__=bases, **fields)


_OPTIONAL_PERCENT_SIGN = BeforeValidator(
    lambda text: text.rstrip("% ") if isinstance(text, str) else text
)
Percent = Annotated[Decimal, Field(ge=0, le=100, decimal_places=6), _OPTIONAL_PERCENT_SIGN]
_TermWeight = Annotated[Amount, _OPTIONAL_PERCENT_SIGN]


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


class _WithPoints(Section):
    """A section that may be written as a bare number, which stands for `{points: NUMBER}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_number(cls, data: Any) -> Any:
        return {"points": data} if isinstance(data, str) else data


class _Level(_WithPoints):
    points: Amount
    text: str = ""


class _Comment(_WithPoints):
    points: Annotated[Decimal, Field(ge=-1_000_000, le=1_000_000, decimal_places=6)] = Decimal(0)
    text: str = ""


class ItemSection(_WithPoints):
    """An item that only a person can mark, with its rubric."""

    points: Amount
    bonus: bool = False
    levels: dict[str, _Level] = Field(default_factory=dict)
    comments: dict[str, _Comment] = Field(default_factory=dict)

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


class GroupSection(_WithPoints):
    """A group of cases. Without `points`, each of its cases keeps its own."""

    points: Amount | None = None
    all_or_nothing: bool = False
    needs: Annotated[tuple[str, ...], LOOSE_LIST, DISTINCT] = ()
    bonus: bool = False


class BuildLimitsSection(Section):
    cpu_seconds: Seconds | None = None
    memory_mb: Annotated[int, Field(ge=32, le=1 << 20)] | None = None
    disk_mb: Annotated[int, Field(ge=1, le=1 << 16)] | None = None
    output_mb: Annotated[int, Field(ge=1, le=1024)] | None = None

    def over(self, limits: Limits) -> Limits:
        """Return `limits`, changed by the keys that this section sets."""
        return replace(limits, **self.model_dump(exclude_none=True))


class LimitsSection(BuildLimitsSection):
    processes: Annotated[int, Field(ge=8, le=4096)] | None = None


class LateSection(Section):
    percent_a_day: Percent = Decimal(5)
    most_days: Annotated[int, Field(ge=0, le=3650)] = 3
    of: Literal["earned", "maximum"] = "earned"
    applied_by: Literal["grader", "course-system"] | None = None


class AttemptsSection(Section):
    per_day: Annotated[int, Field(ge=1, le=10_000)] | None = None
    total: Annotated[int, Field(ge=1, le=10_000)] | None = None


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
    provided: Annotated[tuple[CoursePath, ...], ONE_OR_MORE] = ()
    limits: LimitsSection = LimitsSection()
    time_zone: Annotated[str, AfterValidator(lambda name: zone_named(name) and name)] | None = None
    deadline: _Time | None = None
    opens: _Time | None = None
    release: _Time | None = None
    attempts: AttemptsSection = AttemptsSection()
    late: LateSection = LateSection()
    teams: bool | None = None
    items: dict[str, ItemSection] = Field(default_factory=dict)
    groups: dict[str, GroupSection] = Field(default_factory=dict)
    forbid: Annotated[
        tuple[Annotated[str, AfterValidator(_check_forbidden_name)], ...], LOOSE_LIST, DISTINCT
    ] = ()
    line_hints: bool = True
    try_edits: bool = True

    @model_validator(mode="after")
    def _check_the_order_of_times(self) -> Self:
        for name, end in (("deadline", self.deadline), ("release", self.release)):
            if self.opens and end and end <= self.opens:
                raise ValueError(f"opens after its {name}")
        return self


_NO_DEDUCTIONS = {issue.value: (Percent, Decimal(0)) for issue in PackagingIssue}
_Deductions = section(
    "Deductions",
    {
        FORMAT_DEDUCTION: (Percent, Decimal(5)),
        FORBIDDEN_DEDUCTION: (Percent, Decimal(100)),
        FIXED_INPUT_DEDUCTION: (Percent, Decimal(10)),
        **_NO_DEDUCTIONS,
    },
)
