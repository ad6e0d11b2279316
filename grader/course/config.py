"""The schema of config.yaml. Every key is optional."""

import string
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, create_model

from grader.assignments.registry import ASSIGNMENTS
from grader.course.course import FORMAT_DEDUCTION
from grader.course.datetimes import read_last_moment, zone_named
from grader.course.templates import SHELL_WORDS, placeholders
from grader.intake.submission import PackagingIssue
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import LIST_PLACEHOLDERS, PLACEHOLDERS, Language
from grader.model.runs import Limits
from grader.model.schema import LOOSE_LIST, Amount, Seconds, Section, section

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
            provision=base + extras,
            # Our options may mean nothing to the course's own command.
            dialects=language.dialects if self.build is None else (),
            header_option=language.header_option if self.build is None else "",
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


class AssignmentSection(Section):
    limits: LimitsSection = LimitsSection()
    time_zone: Annotated[str, AfterValidator(lambda name: zone_named(name) and name)] | None = None
    deadline: Annotated[datetime, BeforeValidator(_in_its_zone)] | None = None
    late: LateSection = LateSection()
    items: dict[str, Amount] = Field(default_factory=dict)


_Languages = section(
    "Languages", dict.fromkeys(BUILTIN_LANGUAGES, (LanguageSection, LanguageSection()))
)
_Deductions = section(
    "Deductions",
    {
        FORMAT_DEDUCTION: (Percent, Decimal(5)),
        **{s.value: (Percent, Decimal(0)) for s in PackagingIssue},
    },
)
_ASSIGNMENT_SECTIONS = {
    name: create_model(
        name,
        __base__=AssignmentSection,
        weights=(assignment.weights_spec, assignment.weights_spec()),
    )
    for name, assignment in ASSIGNMENTS.items()
}
_Assignments = section(
    "Assignments", {name: (model, model()) for name, model in _ASSIGNMENT_SECTIONS.items()}
)

Config = section(
    "Config",
    {
        "limits": (LimitsSection, LimitsSection()),
        "build_limits": (BuildLimitsSection, BuildLimitsSection()),
        "base_image": (str | None, None),
        "languages": (_Languages, _Languages()),
        "assignments": (_Assignments, _Assignments()),
        "strict_format": (bool, False),
        "deductions": (_Deductions, _Deductions()),
    },
)
