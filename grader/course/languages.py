"""Reads the `languages` sections of config.yaml, and works out each assignment's languages."""

import string
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import LIST_PLACEHOLDERS, PLACEHOLDERS, Language
from grader.model.assignment import Assignment
from grader.model.schema import LOOSE_LIST, SHELL_WORDS, Section, placeholders, section


def _check_package_name(name: str) -> str:
    if not name[:1].isalnum() or not set(name) <= set(string.ascii_letters + "0123456789.+-=:~"):
        raise ValueError(f'is "{name}", which is not the name of a Debian package')
    return name


_PlainWords = Annotated[tuple[str, ...], SHELL_WORDS]
_CommandWords = Annotated[
    tuple[Annotated[str, placeholders(PLACEHOLDERS, LIST_PLACEHOLDERS)], ...], SHELL_WORDS
]


class LanguageSection(Section):
    enabled: bool | None = None
    time_factor: Annotated[float, Field(gt=0, le=1000)] | None = None
    image: str | None = None
    packages: Annotated[
        tuple[Annotated[str, AfterValidator(_check_package_name)], ...], LOOSE_LIST
    ] = ()
    build: _CommandWords | None = None
    run: Annotated[_CommandWords, Field(min_length=1)] | None = None
    version: Annotated[_PlainWords, Field(min_length=1)] | None = None
    environment: dict[str, str] = Field(default_factory=dict)

    def over(self, language: Language) -> Language:
        """Return the built-in `language`, changed by the keys that this section sets."""
        base = f"what is in the image {self.image}" if self.image else "the standard library"
        extras = f", and {', '.join(self.packages)}" if self.packages else " only"
        return replace(
            language,
            **self.model_dump(exclude_none=True, exclude={"enabled", "packages", "environment"}),
            starts_warm=language.starts_warm and not (self.run or self.image or self.environment),
            provision=base + extras,
            # The course's own build command may not understand the options that we would add.
            dialects=language.dialects if self.build is None else (),
            header_option=language.header_option if self.build is None else "",
            precompiled_header=language.precompiled_header if self.build is None else "",
            packages=(() if self.image else language.packages) + self.packages,
            environment={**language.environment, **self.environment},
        )


LanguagesSection = section(
    "Languages", dict.fromkeys(BUILTIN_LANGUAGES, (LanguageSection, LanguageSection()))
)


def course_languages(config: Any) -> dict[str, Language]:
    """Return every language as the course has set it, even one that students may not use."""
    sections = config.languages.by_key()
    return {name: sections[name].over(language) for name, language in BUILTIN_LANGUAGES.items()}


def assignment_languages(name: str, assignment: Assignment, config: Any) -> dict[str, Language]:
    """Return the languages that an assignment accepts, with its own changes to them."""
    shared, own = config.languages.by_key(), config.assignments.by_key()[name].languages.by_key()
    accepted = {}
    for key, language in course_languages(config).items():
        if own[key].enabled is False or (shared[key].enabled is False and not own[key].enabled):
            continue
        changes = own[key].model_dump(exclude_defaults=True, exclude={"enabled"})
        accepted[key] = replace(own[key].over(language), assignment=name) if changes else language
    return accepted
