"""Reads the languages that every course starts with, from `builtin.yaml`.

This needs YAML and pydantic, so the students' kit never imports it. A kit holds its course's
languages as plain values.
"""

from importlib.resources import files

import yaml

from grader.languages.language import Language
from grader.languages.settings import PATTERNS_ARE_KNOWN_GOOD, LanguageSection


def _read_languages() -> dict[str, Language]:
    text = files(__package__).joinpath("builtin.yaml").read_bytes()
    document = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    languages = {}
    for name, keys in document["languages"].items():
        section = LanguageSection.model_validate(keys, context={PATTERNS_ARE_KNOWN_GOOD: True})
        languages[name] = section.as_language(name)
    return languages


BUILTIN_LANGUAGES = _read_languages()

PYTHON = BUILTIN_LANGUAGES["python"]
JAVA = BUILTIN_LANGUAGES["java"]
C = BUILTIN_LANGUAGES["c"]
CPP = BUILTIN_LANGUAGES["cpp"]
MATLAB = BUILTIN_LANGUAGES["matlab"]
