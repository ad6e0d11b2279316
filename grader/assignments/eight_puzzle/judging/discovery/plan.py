"""One way to give a program its input, in a form that is easy to vary."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.api import Recipe

START, GOAL, CHOICE = "{start}", "{goal}", "{choice}"


class Notation(NamedTuple):
    """How a board is written."""

    blank: str = "0"
    gap: str = " "
    row_gap: str = "\n"
    prefix: str = ""
    """What comes before a tile's number."""
    opening: str = ""
    closing: str = ""


_ROWS_OF_DIGITS = Notation()


@dataclass(frozen=True)
class Plan:
    """The arguments, the files' texts and the answers are a recipe's templates."""

    notation: Notation = _ROWS_OF_DIGITS
    arguments: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    answers: tuple[str, ...] = ()
    """What is typed, in order."""

    def gives(self, placeholder: str) -> bool:
        templates = (*self.arguments, *self.answers, *(text for _, text in self.files))
        return any(placeholder in template for template in templates)

    def then(self, *answers: str) -> "Plan":
        return replace(self, answers=(*self.answers, *answers))

    def substituted(self, changes: Mapping[str, str]) -> "Plan":
        """With other text in place of some placeholders."""

        def change(template: str) -> str:
            for number, old in enumerate(changes):
                template = template.replace(old, f"\0{number}")
            for number, new in enumerate(changes.values()):
                template = template.replace(f"\0{number}", new)
            return template

        return replace(
            self,
            arguments=tuple(map(change, self.arguments)),
            files=tuple((name, change(text)) for name, text in self.files),
            answers=tuple(map(change, self.answers)),
        )

    def swapped(self) -> "Plan":
        return self.substituted({START: GOAL, GOAL: START})

    def choosing(self, word: str) -> "Plan":
        return self.substituted({CHOICE: word})

    def recipe(self) -> Recipe:
        blank, gap, row_gap, prefix, opening, closing = self.notation
        changes = {"T": prefix, "B": blank, " ": gap}
        if row_gap != gap:
            changes["\n"] = row_gap
        form = "_line" if row_gap == gap else ""
        plan = self.substituted(
            {START: f"{opening}{{start{form}}}{closing}", GOAL: f"{opening}{{goal{form}}}{closing}"}
        )
        return Recipe(
            arguments=plan.arguments,
            files=dict(plan.files),
            stdin="".join(f"{answer}\n" for answer in plan.answers),
            notation={old: new for old, new in changes.items() if old != new},
        )
