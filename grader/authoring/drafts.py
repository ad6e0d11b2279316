"""Draws random cases for `generate` and `hunt`, gives them keys, and writes them as YAML."""

import random
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import yaml

from grader.marking.context import Context
from grader.model.assignment import Fields
from grader.model.cases import Case
from grader.model.schema import CaseSpec
from grader.util.errors import CaseError, SetupError


@dataclass(frozen=True, eq=False)
class Draft:
    """A case that is not in a file yet, with the fields that would be written for it."""

    fields: Fields
    case: Case


class Drafter:
    """Makes drafts for one assignment."""

    def __init__(self, context: Context, assignment: str, name: str = "draft") -> None:
        self._assignment = context.course.assignments[assignment]
        self._schema = self._assignment.case_schema()
        self._programs = context.programs(assignment)
        self._name = name
        self.authoring = self._assignment.authoring
        if not self.authoring.can_draw:
            raise SetupError(
                "This command needs a `generator`, which is a program that makes random cases. "
                f"Add one for {assignment} in config.yaml."
            )

    def batches(
        self, chance: random.Random, wants: Callable[[str], bool] = lambda group: True
    ) -> Iterator[list[Draft]]:
        """Yield batches of random drafts, without end.

        A case is dropped before its key is made, unless `wants` returns True for its group.
        """
        while True:
            wanted = []
            for fields in self.authoring.draw(chance, self._programs):
                (case,) = self._assignment.make_inputs(self._spec(fields))
                if wants(case.group):
                    wanted.append(fields)
            yield self.make(wanted)

    def make(self, batch: Sequence[Fields]) -> list[Draft]:
        """Turn each set of fields into a draft whose case has its key."""
        cases = []
        for fields in batch:
            (case,) = self._assignment.make_cases(self._spec(fields))
            cases.append(case)
        try:
            cases = self._assignment.add_keys(cases, self._programs)
        except CaseError as error:
            # The case is in no file, so show it to the user.
            fields = next(f for f, case in zip(batch, cases, strict=True) if case is error.case)
            raise SetupError(f"{error}\nThat case was generated:\n{_as_item(fields)}") from error
        return [Draft(fields, case) for fields, case in zip(batch, cases, strict=True)]

    def with_mistakes(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Add what the known mistakes print. That can be slow, so `make` leaves it out."""
        cases = self._assignment.add_mistakes([draft.case for draft in drafts], self._programs)
        return [Draft(draft.fields, case) for draft, case in zip(drafts, cases, strict=True)]

    def _spec(self, fields: Fields) -> CaseSpec:
        return self._schema.model_validate({"name": self._name, **fields})


def as_yaml(assignment: str, cases: Sequence[Fields]) -> str:
    """Return the text of a file of cases."""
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
