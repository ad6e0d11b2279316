"""Cases that exist only as fields so far: how they become runs, and how they are written down."""

from collections.abc import Sequence

import yaml

from grader.model.assignment import Assignment, Fields
from grader.model.cases import Case


def case_of(assignment: Assignment, fields: Fields, name: str = "draft") -> Case:
    (case,) = assignment.make_cases(assignment.case_spec.model_validate({"name": name, **fields}))
    return case


def as_yaml(assignment: Assignment, cases: Sequence[Fields]) -> str:
    items = [
        yaml.dump([fields], Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=96)
        for fields in cases
    ]
    indented = ["".join(f"  {line}\n" for line in item.splitlines()) for item in items]
    return f"assignment: {assignment.name}\ncases:\n" + "\n".join(indented)


class _Dumper(yaml.SafeDumper):
    """Boards are written as blocks. States are always quoted, so any YAML reader keeps 018."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else "'" if data.isdigit() else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
