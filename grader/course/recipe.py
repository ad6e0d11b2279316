"""How to run one submission that does not follow the published contract."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from grader.model.cases import Case

PLACEHOLDERS = ("strategy", "choice", "input")


@dataclass(frozen=True)
class Recipe:
    """What is None stays as the contract has it. The rest are templates."""

    main: str | None = None
    arguments: tuple[str, ...] | None = None
    files: Mapping[str, str] | None = None
    stdin: str = ""
    notation: Mapping[str, str] = field(default_factory=dict)
    """Replacements to make in the puzzle's own text."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """What the program calls each strategy."""
    place: str = field(default="", compare=False)
    """Its file and line."""

    def applied_to(self, case: Case) -> Case:
        (usual_name, usual_input), *_ = case.input_files.items()
        values = {name: self._rewritten(text) for name, text in case.values.items()}
        values["input"] = self._rewritten(usual_input.decode())
        values["strategy"] = case.strategy
        values["choice"] = self.choices.get(case.strategy, case.strategy)
        files = {usual_name: "{input}"} if self.files is None else self.files
        arguments = ("{choice}", *files) if self.arguments is None else self.arguments
        return replace(
            case,
            arguments=tuple(word.format_map(values) for word in arguments),
            input_files={name: text.format_map(values).encode() for name, text in files.items()},
            stdin=self.stdin.format_map(values).encode(),
        )

    def _rewritten(self, text: str) -> str:
        longest_first = sorted(self.notation, key=len, reverse=True)
        pattern = "|".join(map(re.escape, longest_first)) or "(?!)"
        return re.sub(pattern, lambda match: self.notation[match[0]], text)
