"""Turns the pydantic classes that validate a course's files into JSON Schemas.

We don't use pydantic's own schemas, because they describe values after parsing. The grader reads
every YAML value as text, so it accepts `320` for a string and `"5"` for a number, and an editor
must accept them too. A schema may allow more than the grader does, but should not allow less.

Each schema's `$comment` names its type in plain words, for the tables of settings.md.
"""

import ast
import enum
import functools
import inspect
import itertools
import json
import re
import sys
import types
import typing
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from grader.assignments.registry import default_registry
from grader.course import config
from grader.languages.language import Language
from grader.languages.settings import LanguageSection
from grader.model.runs import Limits
from grader.model.schema import LOOSE_LIST, ONE_OR_MORE, SHELL_WORDS, Section
from write_reference import NOTICE

ANY_NAME = "NAME"
"""Stands for a key that the teacher chooses, such as the name of their own assignment."""
PLUG_INS = {**default_registry().named, ANY_NAME: default_registry().custom}

Schema = dict[str, Any]

NUMBER_AS_TEXT = r"^\s*[-+]?[\d_.]+([eE][-+]?\d+)?\s*$"
PERCENTAGE_AS_TEXT = r"^\s*[-+]?[\d_.]+([eE][-+]?\d+)?[% ]*$"
BOOLEAN_AS_TEXT = (
    r"^([01TtFfYyNn]|[Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo]([Nn]|ff|FF))$"
)
TEXT = ["string", "number", "boolean"]
SCALARS: dict[type, Schema] = {
    bool: {
        "$comment": "true or false",
        "type": ["boolean", "string", "integer"],
        "pattern": BOOLEAN_AS_TEXT,
        "minimum": 0,
        "maximum": 1,
    },
    int: {
        "$comment": "whole number",
        "type": ["integer", "string"],
        "pattern": r"^\s*[-+]?[\d_]+(\.0+)?\s*$",
    },
    float: {"$comment": "number", "type": ["number", "string"], "pattern": NUMBER_AS_TEXT},
    Decimal: {"$comment": "number", "type": ["number", "string"], "pattern": NUMBER_AS_TEXT},
    str: {"$comment": "text", "type": TEXT},
    bytes: {"$comment": "text", "type": TEXT},
    Path: {"$comment": "path", "type": TEXT},
    datetime: {"$comment": "date and time", "type": ["string"]},
}
BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum"}
# In these sections None means "not set", and the value that then applies is kept elsewhere.
DEFAULTS_OF_SECTIONS = {
    config.LimitsSection: Limits(),
    config.BuildLimitsSection: config.BUILD_LIMITS,
    LanguageSection: Language("", (), (), ()),
}


def schema_of(annotation: Any, rules: Sequence[Any] = ()) -> Schema:
    """Return the JSON Schema of a type, with the validators and bounds that `rules` add to it."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return schema_of(arguments[0], [*arguments[1:], *rules])
    if origin in (typing.Union, types.UnionType):
        return union_of([schema_of(each, rules) for each in arguments if each is not type(None)])

    schema = plain_schema_of(annotation)
    for rule in rules:
        for part in rule.metadata if isinstance(rule, FieldInfo) else [rule]:
            schema = with_rule(schema, part)
    return schema


def plain_schema_of(annotation: Any) -> Schema:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return choice_of(arguments)
    if origin in (tuple, list):
        items = schema_of(arguments[0])
        plurals = {"text": "list", "keys": "list", "path": "one path, or a list"}
        words = plurals.get(items["$comment"], f"list of {items['$comment']}")
        return {"$comment": words, "type": ["array"], "items": items}
    if origin is dict:
        values = schema_of(arguments[1])
        return {"$comment": "keys", "type": ["object"], "additionalProperties": values}
    if issubclass(annotation, enum.Enum):
        return choice_of([member.value for member in annotation])
    if issubclass(annotation, Section):
        return section_schema(annotation)
    return dict(SCALARS[annotation])


def choice_of(values: Sequence[str]) -> Schema:
    *others, last = [f"`{value}`" for value in values]
    return {"$comment": f"{', '.join(others)} or {last}", "type": ["string"], "enum": list(values)}


def union_of(schemas: Sequence[Schema]) -> Schema:
    """Merge schemas of different types. This is sound as each keyword applies to only one type."""
    merged: Schema = {}
    for schema in reversed(schemas):
        merged |= schema
    kinds = itertools.chain.from_iterable(schema["type"] for schema in schemas)
    return merged | {"type": list(dict.fromkeys(kinds))}


def with_rule(schema: Schema, rule: Any) -> Schema:
    """Apply a bound, or allow the other spellings that one of our validators accepts."""
    for name, keyword in BOUNDS.items():
        if hasattr(rule, name):
            return schema | {keyword: getattr(rule, name)}
    if hasattr(rule, "min_length") and "items" in schema:
        return schema | {"minItems": rule.min_length}
    if rule is config.OPTIONAL_PERCENT_SIGN:
        return schema | {"pattern": PERCENTAGE_AS_TEXT}
    if rule is LOOSE_LIST and "enum" in schema["items"]:
        choices = "|".join(schema["items"]["enum"])
        one_line = {"type": ["string"], "pattern": rf"^[,\s]*(({choices})([,\s]+|$))*$"}
        return union_of([schema, one_line])
    if any(rule is known for known in (LOOSE_LIST, ONE_OR_MORE, SHELL_WORDS)):
        return union_of([schema, SCALARS[str]])
    if isinstance(rule, BeforeValidator) and rule.json_schema_input_type is not PydanticUndefined:
        return schema_of(rule.json_schema_input_type)
    if isinstance(rule, BeforeValidator) and "enum" in schema:
        in_other_case = [v.swapcase() for v in schema["enum"] if rule.func(v.swapcase()) == v]
        return schema | {"enum": schema["enum"] + in_other_case}
    return schema


def section_schema(section: type[Section]) -> Schema:
    keys, required = {}, []
    for name, field in section.model_fields.items():
        key = field.alias or name
        schema = schema_of(field.annotation, field.metadata)
        if name == "languages":
            schema = with_other_forms_of_languages(schema)
        if description := field.description or docstrings_of(section).get(name):
            schema["description"] = description
        default = getattr(DEFAULTS_OF_SECTIONS.get(section), name, field.default)
        if field.is_required():
            required.append(key)
        elif is_worth_showing(default):
            schema["default"] = list(default) if isinstance(default, tuple) else default
        # A key with nothing after it counts as left out, except that `hidden` must be spelt out.
        keys[key] = schema if field.is_required() or name == "hidden" else or_blank(schema)

    others = keys.pop(ANY_NAME, False)
    schema = {"$comment": "keys", "type": ["object"], "properties": keys}
    schema["additionalProperties"] = others
    if required:
        schema["required"] = required
    if issubclass(section, config.WithPoints):
        schema = union_of([schema, schema_of(section.model_fields["points"].rebuild_annotation())])
    return schema


def with_other_forms_of_languages(schema: Schema) -> Schema:
    """Allow a list of names, or a name with nothing after it."""
    schema = schema | {"additionalProperties": or_blank(schema["additionalProperties"])}
    return union_of([schema, schema_of(tuple[str, ...]), SCALARS[str]])


def or_blank(schema: Schema) -> Schema:
    schema = union_of([schema, {"type": ["null"]}])
    return schema | {"enum": [*schema["enum"], None]} if "enum" in schema else schema


def is_worth_showing(default: Any) -> bool:
    """Return False for an empty default, a pattern, and a section whose keys have their own."""
    if isinstance(default, str):
        return default.isalpha()
    return isinstance(default, int | float | Decimal) or (
        isinstance(default, tuple) and bool(default)
    )


@functools.cache
def docstrings_of(section: type[Section]) -> dict[str, str]:
    """Return the docstring under each field.

    pydantic can do this too, but it would then read our source each time that the grader starts.
    """
    found = {}
    for base in reversed(section.__mro__[: section.__mro__.index(Section)]):
        # A class that `create_model` made has no source.
        if getattr(sys.modules[base.__module__], base.__name__, None) is not base:
            continue
        (definition,) = ast.parse(inspect.getsource(base)).body
        for field, after in itertools.pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def config_schema() -> Schema:
    return section_schema(config.config_schema(PLUG_INS))


def cases_schema() -> Schema:
    """Return the schema of a file of test cases, whose keys depend on its assignment."""
    cases = {name: section_schema(plug_in.case_schema()) for name, plug_in in PLUG_INS.items()}
    packaged = list(default_registry().named)
    choices = []
    for name, case in cases.items():
        names = {"not": {"enum": [*packaged, None]}} if name == ANY_NAME else {"const": name}
        condition = {"properties": {"assignment": names}, "required": ["assignment"]}
        choices.append({"if": condition, "then": {"properties": {"cases": {"items": case}}}})
    # An editor can't see which assignment's folder the file is in, so it must allow any of them.
    is_unnamed = {"properties": {"assignment": {"type": "null"}}}
    any_case = {"anyOf": list(cases.values())}
    choices.append({"if": is_unnamed, "then": {"properties": {"cases": {"items": any_case}}}})
    keys = {
        "assignment": or_blank(SCALARS[str])
        | {
            "description": "The assignment that these test cases are for. It can be left out if "
            "the file is in a folder with the assignment's name."
        },
        "cases": {"$comment": "list", "type": ["array"], "description": "The test cases."},
    }
    return {
        "type": ["object"],
        "properties": keys,
        "required": ["cases"],
        "additionalProperties": False,
        "allOf": choices,
    }


def schema_file(title: str, schema: Schema) -> str:
    """Return a schema as JSON. A language's many keys are written out only once."""
    definitions: dict[str, Schema] = {}

    def shortened(value: Any) -> Any:
        if isinstance(value, list):
            return [shortened(item) for item in value]
        if not isinstance(value, dict):
            return as_number(value) if isinstance(value, Decimal) else value
        short = {name: shortened(part) for name, part in value.items() if name != "$comment"}
        if "time_factor" in value.get("properties", ()):
            definitions["language"] = short
            return {"$ref": "#/definitions/language"}
        return short

    head = {"$schema": "http://json-schema.org/draft-07/schema#", "$comment": NOTICE}
    document = head | {"title": title} | shortened(schema)
    if definitions:
        document["definitions"] = definitions
    text = json.dumps(document, indent=1, ensure_ascii=False)
    # Put each list of plain values on one line.
    return re.sub(r"\[\n[^][{}]*\]", lambda found: " ".join(found[0].split()), text) + "\n"


def as_number(value: Decimal | float) -> int | float:
    return int(value) if value == int(value) else float(value)
