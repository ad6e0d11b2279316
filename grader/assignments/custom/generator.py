"""Draws random cases from a course's generator: a program that prints one for a seed."""

import json
import random
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from grader.api import Case, Fields, Programs, SetupError, excerpt
from grader.assignments.custom.schema import CustomSpec

# Starting a sandbox takes as long as some twenty runs in it.
_BATCH = 24
_MAX_SEED = 2**31 - 1


def draw_cases(
    generator: Path, chance: random.Random, programs: Programs, batches: int = 1
) -> list[Fields]:
    seeds = [str(chance.randrange(_MAX_SEED)) for _ in range(batches * _BATCH)]
    requests = [Case(name=f"seed {seed}", arguments=(seed,)) for seed in seeds]
    drawn = []
    for seed, stdout in zip(seeds, programs.outputs(generator, requests), strict=True):
        try:
            drawn.append(_read_case(stdout))
        except ValueError as error:
            raise SetupError(
                f"With the seed {seed}, the generator {generator.name} does not print one case as "
                f"YAML: {excerpt(' '.join(str(error).split()), 200)}"
            ) from error
    return drawn


def _read_case(stdout: bytes) -> Fields:
    """Takes a case by itself, as the only item of a list, or as a whole file of cases."""
    try:
        value = _parse(stdout)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(error) from error
    if isinstance(value, dict) and "cases" in value:
        value = value["cases"]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        raise ValueError("it should be keys with values, such as arguments, files or stdin")
    fields = {key: part for key, part in value.items() if key not in ("name", "hidden") and part}
    try:
        CustomSpec.model_validate({"name": "generated", **fields})
    except ValidationError as failure:
        first = failure.errors()[0]
        raise ValueError(f"{first['loc'][0]}: {first['msg']}") from failure
    return fields


def _parse(stdout: bytes) -> Any:
    """Keeps numbers as text, as in a file of cases."""
    try:
        # JSON escapes an emoji as two surrogates, which YAML would not join.
        return json.loads(stdout, parse_int=str, parse_float=str, parse_constant=str)
    except ValueError:
        return yaml.load(stdout, yaml.BaseLoader)
