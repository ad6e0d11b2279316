"""Reads the `languages` sections of config.yaml, and works out each assignment's languages.

A language is made in up to three layers: the built-in one, then the course's section, and then the
assignment's. The first layer that names a language defines it, and the later ones change it.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.languages.language import Language
from grader.languages.settings import LanguageSection
from grader.model.assignment import Assignment
from grader.util.text import suggestion

_OTHERS = "others"
"""In place of a language's name, this stands for every language that its section does not name."""

_Sections = Mapping[str, LanguageSection]
_Problem = tuple[tuple[str, ...], str]
"""The keys that lead to a mistake, and the rest of a sentence that starts with the last of them."""


def _as_sections(value: Any) -> Any:
    """Let a list of names stand for those languages and no others, and a bare name for `{}`."""
    if isinstance(value, str):
        value = re.findall(r"[^,\s]+", value)
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: {"enabled": True} for name in value} | {_OTHERS: {"enabled": False}}
    if isinstance(value, dict):
        return {name: {} if keys is None else keys for name, keys in value.items()}
    return value


LanguageSections = Annotated[dict[str, LanguageSection], BeforeValidator(_as_sections)]


def course_languages(config: Any) -> dict[str, Language]:
    """Return every language as the course has set it, even one that students may not use."""
    languages = _changed(BUILTIN_LANGUAGES, config.languages)
    # If two languages have one extension, intake takes the later, so the enabled ones go last.
    names = sorted(languages, key=lambda name: _says_enabled(config.languages, name) is not False)
    return {name: languages[name] for name in names}


def assignment_languages(
    name: str, assignment: Assignment | type[Assignment], config: Any
) -> dict[str, Language]:
    """Return the languages that an assignment accepts, with its own changes to them."""
    own = config.assignments.by_key()[name].languages
    shared = _changed(BUILTIN_LANGUAGES, config.languages)
    accepted = {}
    for key, language in _changed(shared, own).items():
        is_enabled = _says_enabled(own, key)
        if is_enabled is None and key not in shared:
            is_enabled = True
        elif is_enabled is None:
            is_in_handout = not assignment.languages or key in assignment.languages
            is_wanted = is_in_handout or key in own
            is_enabled = is_wanted and _says_enabled(config.languages, key) is not False
        if is_enabled:
            is_shared = key in shared and language.has_the_toolchain_of(shared[key])
            accepted[key] = language if is_shared else replace(language, assignment=name)
    return accepted


def languages_validator(plug_ins: Mapping[str, type[Assignment]]) -> Any:
    """Return a validator of the whole config, for the mistakes that no one key shows alone."""

    def check(config: Any) -> Any:
        problems = list(_undefined_languages(config)) or list(_unusable_choices(config, plug_ins))
        errors = []
        for location, message in problems:
            context = {"error": ValueError(message)}
            errors.append(InitErrorDetails(type="value_error", loc=location, input="", ctx=context))
        if errors:
            raise ValidationError.from_exception_data("languages", errors)
        return config

    return model_validator(mode="after")(check)


def _changed(languages: Mapping[str, Language], sections: _Sections) -> dict[str, Language]:
    """Return `languages` with the changes that `sections` make, and with those that they add."""
    changed = dict(languages)
    for name, section in sections.items():
        if name == _OTHERS:
            continue
        language = section.over(changed[name]) if name in changed else section.as_language(name)
        changed[name] = replace(
            language,
            # A course that names a language expects it to work.
            optional=bool(section.optional),
            reading_digest=language.reading_digest + section.reading_digest,
        )
    return changed


def _says_enabled(sections: _Sections, name: str) -> bool | None:
    """Return whether these sections turn a language on or off, or None if they do not say."""
    section = sections.get(name) or sections.get(_OTHERS)
    return section.enabled if section else None


def _undefined_languages(config: Any) -> Iterator[_Problem]:
    yield from _undefined_in(config.languages, list(BUILTIN_LANGUAGES), ("languages",))
    known = [name for name in {**BUILTIN_LANGUAGES, **config.languages} if name != _OTHERS]
    for name, section in config.assignments.by_key().items():
        yield from _undefined_in(section.languages, known, ("assignments", name, "languages"))


def _undefined_in(
    sections: _Sections, known: list[str], location: tuple[str, ...]
) -> Iterator[_Problem]:
    """Yield a problem for each name that is not a known language, and does not define one."""
    for name, section in sections.items():
        here = (*location, name)
        if name == _OTHERS:
            if section.model_fields_set - {"enabled"}:
                yield here, "stands for the languages that are not named, and takes only enabled"
        elif name in known:
            continue
        elif not section.extensions:
            advice = f"{suggestion(name, known)} A new language needs extensions and run."
            yield here, f"is not a known language. {advice}"
        elif not section.run:
            yield here, 'has no run. Give the command, such as run: "ruby {main} {arguments}"'
        elif not re.fullmatch(r"[A-Za-z][\w+#.-]{0,39}", name):
            yield here, "must be a name of one word, such as ruby"


def _unusable_choices(config: Any, plug_ins: Mapping[str, type[Assignment]]) -> Iterator[_Problem]:
    """Yield a problem if an assignment has no language, or two that claim the same files."""
    for name, section in config.assignments.by_key().items():
        languages = assignment_languages(name, plug_ins[name], config)
        own_location = ("assignments", name, "languages")
        # Every course has the packaged assignments, whether or not it means to use them.
        if not languages and (section.languages or not plug_ins[name].languages):
            location = own_location if section.languages else ("languages",)
            yield location, f"leaves no language for {name}"
        owners: dict[str, str] = {}
        for language in languages.values():
            for extension in language.extensions:
                other = owners.setdefault(extension, language.name)
                if other == language.name:
                    continue
                message = (
                    f"gives {extension} to both {other} and {language.name}. "
                    "Change one, or turn one off with enabled: false"
                )
                yield _source_of_a_clash((language.name, other), config, name), message


def _source_of_a_clash(names: tuple[str, str], config: Any, assignment: str) -> tuple[str, ...]:
    """Return the location of the last `extensions` key that was set for either language."""
    layers = {
        ("assignments", assignment, "languages"): config.assignments.by_key()[assignment].languages,
        ("languages",): config.languages,
    }
    for location, sections in layers.items():
        for name in names:
            if name in sections and sections[name].extensions:
                return (*location, name, "extensions")
    return ("languages",)
