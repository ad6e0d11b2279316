"""The schema of config.yaml. Every key is optional."""

import re
import string
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    create_model,
    model_validator,
)

from grader.course.course import FORMAT_DEDUCTION, Criterion, Rubric
from grader.course.datetimes import read_last_moment, zone_named
from grader.intake.submission import PackagingIssue
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import LIST_PLACEHOLDERS, PLACEHOLDERS, Language
from grader.model.assignment import AssignmentType
from grader.model.runs import Limits
from grader.model.schema import LOOSE_LIST, SHELL_WORDS, Amount, Seconds, Section, section


class _WithPoints(Section):
    """A bare number stands for `{points: NUMBER}`."""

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
    points: Amount
    levels: dict[str, _Level] = Field(default_factory=dict)
    comments: dict[str, _Comment] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _levels_within_the_points(self) -> Self:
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

        return Rubric(Fraction(self.points), criteria(self.levels), criteria(self.comments))


def placeholders(known: Collection[str], whole_words: Collection[str] = ()) -> AfterValidator:
    def check(text: str) -> str:
        try:
            fields = [part[1:] for part in string.Formatter().parse(text) if part[1] is not None]
        except ValueError as error:
            raise ValueError("has a lone brace. Write {{ or }} for a real one") from error
        for name, spec, conversion in fields:
            if name not in known or spec or conversion:
                choices = ", ".join(f"{{{placeholder}}}" for placeholder in known)
                raise ValueError(
                    f"has an unknown placeholder, {{{name}}}. The choices are {choices}"
                )
            if name in whole_words and text != f"{{{name}}}":
                raise ValueError(f"must have {{{name}}} as a word by itself")
        return text

    return AfterValidator(check)


BUILD_LIMITS = Limits(cpu_seconds=60, memory_mb=2048, disk_mb=256)


def _package_name(name: str) -> str:
    if not name[:1].isalnum() or not set(name) <= set(string.ascii_letters + "0123456789.+-=:~"):
        raise ValueError(f'is "{name}", which is not the name of a Debian package')
    return name


PlainWords = Annotated[tuple[str, ...], SHELL_WORDS]
Words = Annotated[
    tuple[Annotated[str, placeholders(PLACEHOLDERS, LIST_PLACEHOLDERS)], ...], SHELL_WORDS
]
Percent = Annotated[
    Decimal,
    Field(ge=0, le=100, decimal_places=6),
    BeforeValidator(lambda text: text.rstrip("% ") if isinstance(text, str) else text),
]


class BuildLimitsSection(Section):
    cpu_seconds: Seconds | None = None
    memory_mb: Annotated[int, Field(ge=32, le=1 << 20)] | None = None
    disk_mb: Annotated[int, Field(ge=1, le=1 << 16)] | None = None
    output_mb: Annotated[int, Field(ge=1, le=1024)] | None = None

    def over(self, limits: Limits) -> Limits:
        return replace(limits, **self.model_dump(exclude_none=True))


class LimitsSection(BuildLimitsSection):
    processes: Annotated[int, Field(ge=8, le=4096)] | None = None


class LanguageSection(Section):
    enabled: bool = True
    time_factor: Annotated[float, Field(gt=0, le=1000)] | None = None
    image: str | None = None
    packages: Annotated[tuple[Annotated[str, AfterValidator(_package_name)], ...], LOOSE_LIST] = ()
    build: Words | None = None
    run: Annotated[Words, Field(min_length=1)] | None = None
    version: Annotated[PlainWords, Field(min_length=1)] | None = None
    environment: dict[str, str] = Field(default_factory=dict)

    def over(self, language: Language) -> Language:
        base = f"what is in the image {self.image}" if self.image else "the standard library"
        extras = f", and {', '.join(self.packages)}" if self.packages else " only"
        return replace(
            language,
            **self.model_dump(exclude_none=True, exclude={"enabled", "packages", "environment"}),
            starts_warm=language.starts_warm and not (self.run or self.image or self.environment),
            provision=base + extras,
            # Our options may mean nothing to the course's own command.
            dialects=language.dialects if self.build is None else (),
            header_option=language.header_option if self.build is None else "",
            precompiled_header=language.precompiled_header if self.build is None else "",
            packages=(() if self.image else language.packages) + self.packages,
            environment={**language.environment, **self.environment},
        )


class LateSection(Section):
    percent_a_day: Percent = Decimal(5)
    most_days: Annotated[int, Field(ge=0, le=3650)] = 3
    of: Literal["earned", "maximum"] = "earned"


def _in_its_zone(text: Any, known: ValidationInfo) -> datetime:
    zone = known.data.get("time_zone")
    moment = read_last_moment(str(text), zone_named(zone) if zone else None)
    # If time_zone is absent from what is known, it was wrong, and that has been reported.
    if not moment.tzinfo and "time_zone" in known.data:
        raise ValueError("has no time zone. Add time_zone, such as Australia/Sydney")
    return moment


def _main_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise ValueError("must be a name such as Main: letters, digits and _, with no extension")
    return name


class AssignmentSection(Section):
    main: Annotated[str, AfterValidator(_main_name)] | None = None
    limits: LimitsSection = LimitsSection()
    time_zone: Annotated[str, AfterValidator(lambda name: zone_named(name) and name)] | None = None
    deadline: Annotated[datetime, BeforeValidator(_in_its_zone)] | None = None
    late: LateSection = LateSection()
    items: dict[str, ItemSection] = Field(default_factory=dict)


_Languages = section(
    "Languages", dict.fromkeys(BUILTIN_LANGUAGES, (LanguageSection, LanguageSection()))
)
_NO_DEDUCTIONS = {issue.value: (Percent, Decimal(0)) for issue in PackagingIssue}
_Deductions = section("Deductions", {FORMAT_DEDUCTION: (Percent, Decimal(5)), **_NO_DEDUCTIONS})


def config_schema(types: Mapping[str, AssignmentType]) -> Any:
    """The schema for a course that has these assignments."""
    sections = {}
    for name, assignment_type in types.items():
        schema = _assignment_schema(assignment_type)
        is_optional = not any(field.is_required() for field in schema.model_fields.values())
        sections[name] = (schema, schema() if is_optional else ...)
    assignments = section("Assignments", sections)
    return create_model(
        "Config",
        __base__=Section,
        limits=(LimitsSection, LimitsSection()),
        build_limits=(BuildLimitsSection, BuildLimitsSection()),
        base_image=(str | None, None),
        languages=(_Languages, _Languages()),
        assignments=(assignments, Field(default_factory=assignments)),
        strict_format=(bool, False),
        deductions=(_Deductions, _Deductions()),
    )


def _assignment_schema(assignment_type: AssignmentType) -> Any:
    """The keys that every assignment has, with the plug-in's own."""
    settings, weights = assignment_type.settings, assignment_type.weights
    bases = (AssignmentSection, settings) if settings else (AssignmentSection,)
    fields: dict[str, Any] = {"weights": (weights, weights())} if weights else {}
    return create_model("Assignment", __base__=bases, **fields)
