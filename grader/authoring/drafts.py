"""Cases that are not yet in a file: how they are drawn, given keys, and written down."""

import random
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import yaml

from grader.marking.context import Context
from grader.model.assignment import Fields
from grader.model.cases import Case
from grader.model.schema import CaseSpec
from grader.util.errors import CaseError, SetupError


@dataclass(frozen=True, eq=False)
class Draft:
    fields: Fields
    case: Case


class Drafter:
    """Makes drafts for one assignment."""

    def __init__(self, context: Context, assignment: str, name: str = "draft") -> None:
        self._assignment = context.course.assignments[assignment]
        self._schema = context.course.types[assignment].case_spec
        self._programs = context.programs(assignment)
        self._name = name
        self.hooks = self._assignment.authoring
        if not self.hooks.draw:
            raise SetupError(f"This needs a `generator` for {assignment} in config.yaml.")

    def batches(
        self, chance: random.Random, wants: Callable[[str], bool] = lambda group: True
    ) -> Iterator[list[Draft]]:
        """Random drafts, without end.

        If the assignment can tell a draft's group without its key, only wanted groups are given.
        """
        assert self.hooks.draw
        while True:
            batch = self.hooks.draw(chance, self._programs)
            if make_inputs := self._assignment.make_inputs:
                batch = [each for each in batch if wants(self._case(each, make_inputs).group)]
            yield self.make(batch)

    def _case(self, fields: Fields, make: Callable[[CaseSpec], Iterable[Case]]) -> Case:
        (case,) = make(self._schema.model_validate({"name": self._name, **fields}))
        return case

    def make(self, batch: Sequence[Fields]) -> list[Draft]:
        cases = [self._case(fields, self._assignment.make_cases) for fields in batch]
        if self._assignment.add_keys:
            try:
                cases = self._assignment.add_keys(cases, self._programs)
            except CaseError as error:
                fields = next(f for f, case in zip(batch, cases, strict=True) if case is error.case)
                raise SetupError(
                    f"{error}\nThat case was generated:\n{_as_item(fields)}"
                ) from error
        return [Draft(fields, case) for fields, case in zip(batch, cases, strict=True)]

    def with_mistakes(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Running the known mistakes can be slow, so it is a step of its own."""
        if not self._assignment.add_mistakes:
            return list(drafts)
        cases = self._assignment.add_mistakes([draft.case for draft in drafts], self._programs)
        return [Draft(draft.fields, case) for draft, case in zip(drafts, cases, strict=True)]


def as_yaml(assignment: str, cases: Sequence[Fields]) -> str:
    return f"assignment: {assignment}\ncases:\n" + "\n".join(map(_as_item, cases))


def _as_item(fields: Fields) -> str:
    item = yaml.dump([fields], Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=96)
    return textwrap.indent(item, "  ", lambda line: line != "\n")


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, and quotes digits so that 018 keeps its zero."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None
        if data.endswith("\n\n") or data == "\n":
            # As a block, it would take in the blank line between two cases.
            style = '"'
        elif "\n" in data:
            style = "|"
        elif data.isdigit():
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
