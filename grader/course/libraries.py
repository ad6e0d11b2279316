"""Applies the marker's answers about which of a language's usual libraries are allowed.

`scoring/libraries.py` asks the questions, one for each library and assignment.
"""

from collections.abc import Mapping
from dataclasses import replace

from grader.course.course import Exercise
from grader.languages.language import Language


def question_code(library: str) -> str:
    return f"library-{library}"


def with_allowed_libraries(exercise: Exercise, answers: Mapping[str, bool]) -> Exercise:
    """Return the exercise with each library that has been allowed added to its language."""
    languages = {}
    for key, language in exercise.packaging.languages.items():
        names = _left_to_the_marker(language, exercise)
        allowed = [name for name in names if answers.get(question_code(name))]
        languages[key] = language.allowing(allowed)
    return replace(exercise, packaging=replace(exercise.packaging, languages=languages))


def undecided_libraries(exercise: Exercise, answers: Mapping[str, bool]) -> tuple[str, ...]:
    """Return the libraries that neither the course's settings nor an answer has ruled on."""
    undecided = []
    for language in exercise.packaging.languages.values():
        for name in _left_to_the_marker(language, exercise):
            if question_code(name) not in answers:
                undecided.append(name)
    return tuple(undecided)


def _left_to_the_marker(language: Language, exercise: Exercise) -> list[str]:
    """Return the usual libraries that the course's settings neither provide nor forbid."""
    names = []
    for name, library in sorted(language.usual_libraries.items()):
        if library.package not in language.packages and name not in exercise.forbidden:
            names.append(name)
    return names
