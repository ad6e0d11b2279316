"""The fields that every assignment's cases share, and types for what people type."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
    model_validator,
)


class Section(BaseModel):
    """A YAML mapping with fixed keys. A key with nothing after it is as good as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None or key not in cls.model_fields
        }


def section(name: str, fields: dict[str, tuple[Any, Any]]) -> Any:
    """A section whose keys come from a table, and need not be Python names."""
    definitions: dict[str, Any] = fields
    return create_model(name, __base__=Section, **definitions)


def _split(value: Any) -> Any:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


def _distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"lists {value} twice")
    return values


def _usable_in_an_id(name: str) -> str:
    if not name.strip() or "/" in name or not name.isprintable() or len(name) > 80:
        raise ValueError("must be 1 to 80 visible characters, with no slash")
    return name.strip()


LOOSE_LIST = BeforeValidator(_split)
"""Lets `B, D` stand for `[B, D]`."""
DISTINCT = AfterValidator(_distinct)

Amount = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=6)]
Seconds = Annotated[float, Field(gt=0, le=3600)]


class CaseSpec(Section):
    name: Annotated[str, AfterValidator(_usable_in_an_id)]
    points: Amount = Decimal(1)
    hidden: bool = False
    time_limit: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _never_public_by_accident(cls, data: Any) -> Any:
        is_blank = isinstance(data, dict) and data.get("hidden", False) is None
        return {**data, "hidden": ""} if is_blank else data


class WeightsSpec(Section):
    @model_validator(mode="after")
    def _some_weight(self) -> "WeightsSpec":
        if not any(weight for _, weight in self):
            raise ValueError("must not all be 0")
        return self
