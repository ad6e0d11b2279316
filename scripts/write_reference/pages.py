"""Makes settings.md from the JSON Schemas, and commands.md from click's commands.

The prose around the tables is in the two templates beside this file.
"""

import inspect
import string
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from grader.cli import main
from grader.course import config
from grader.languages.settings import LanguageSection
from grader.model.runs import Limits
from grader.model.schema import CaseSpec
from write_reference import NOTICE
from write_reference.json_schemas import (
    ANY_NAME,
    PLUG_INS,
    Schema,
    as_number,
    cases_schema,
    config_schema,
    section_schema,
)


def commands_page() -> str:
    top = click.Context(main, info_name="grader")
    index, sections = [], []
    for name, command in main.commands.items():
        index.append((f"[`{name}`](#grader-{name})", command.get_short_help_str(limit=200)))
        context = click.Context(command, top, info_name=name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        rows = [
            option_row(option, context)
            for option in command.params
            if isinstance(option, click.Option) and option.name != "verbose"
        ]
        options = table(("Option", "Default", "Meaning"), rows)
        about = inspect.cleandoc(command.help)
        sections.append(f"## grader {name}\n\n```text\n{usage}\n```\n\n{about}\n\n{options}")
    index_table = table(("Command", "What it does"), index)
    return fill("commands.md.in", index=index_table, commands="\n\n".join(sections))


def option_row(option: click.Option, context: click.Context) -> tuple[str, str, str]:
    names = ", ".join(option.opts)
    if not option.is_flag:
        names += f" {option.make_metavar(context).removesuffix(' RANGE')}"
    meaning, _, default = option.help.removesuffix("]").partition("[default: ")
    if option.show_default:
        default = f"`{option.default}`"
    if option.required:
        default = "required"
    if isinstance(kind := option.type, click.IntRange | click.FloatRange):
        limits = f"{'more than' if kind.min_open else 'at least'} {as_number(kind.min):,}"
        if kind.max is not None:
            limits += f" and at most {as_number(kind.max):,}"
        meaning = f"{meaning.strip()} It must be {limits}."
    return f"`{names}`", default, meaning.strip()


def settings_page() -> str:
    course, case_file = config_schema(), cases_schema()
    top = course["properties"]
    common = section_schema(config.AssignmentSection)
    common_case = section_schema(CaseSpec)

    def own_keys(name: str) -> str:
        sections = top["assignments"]
        schema = sections["properties"].get(name) or sections["additionalProperties"]
        return key_table(schema, leave_out=common["properties"])

    packaged, cases = [], []
    for name, plug_in in PLUG_INS.items():
        title = "your own assignment" if name == ANY_NAME else f"`{name}`"
        schema = section_schema(plug_in.case_schema())
        table = key_table(schema, leave_out=common_case["properties"])
        cases.append(f"### A test case of {title}\n\n{table}")
        if name != ANY_NAME:
            facts = f"Its `main` is `{plug_in.main_name}` unless you set it."
            if plug_in.min_output_mb > Limits.output_mb:
                facts += (
                    f" Its `limits.output_mb` is at least {plug_in.min_output_mb}, "
                    "unless you set it in the assignment's own `limits`."
                )
            packaged.append(f"### {title}\n\n{facts} It also takes these keys.\n\n{own_keys(name)}")
    return fill(
        "settings.md.in",
        course=key_table(course, not_inside=["assignments", "deductions", "languages"]),
        deductions=key_table(top["deductions"]),
        assignment=key_table(common, not_inside=["limits", "languages"]),
        own=own_keys(ANY_NAME),
        packaged="\n\n".join(packaged),
        language=key_table(section_schema(LanguageSection)),
        case_file=key_table(case_file),
        case=key_table(common_case),
        cases="\n\n".join(cases),
    )


def key_table(
    section: Schema, leave_out: Iterable[str] = (), not_inside: Iterable[str] = ()
) -> str:
    """Return a table of a section's keys, and of the keys below them."""
    rows = []
    for key, schema, is_required in keys_below(section):
        first, dot, _ = key.partition(".")
        if first in leave_out or (dot and first in not_inside):
            continue
        default = "required" if is_required else default_in_words(schema)
        rows.append((f"`{key}`", type_in_words(schema), default, schema["description"]))
    return table(("Key", "Value", "Default", "Meaning"), rows)


def keys_below(section: Schema, prefix: str = "") -> Iterator[tuple[str, Schema, bool]]:
    """Yield the dotted name and the schema of each described key, and whether it is required."""
    keys, others = section.get("properties", {}), section.get("additionalProperties")
    if others:
        keys = {ANY_NAME: others}
    for key, schema in keys.items():
        # The value under a name that the teacher chooses is usually described by the key above.
        if key != ANY_NAME or "description" in schema:
            yield prefix + key, schema, key in section.get("required", ())
        yield from keys_below(schema, f"{prefix}{key}.")
        yield from keys_below(schema.get("items", {}), f"{prefix}{key}[].")


def type_in_words(schema: Schema) -> str:
    words = schema["$comment"]
    if not words.endswith("number"):
        return words
    if "exclusiveMinimum" in schema:
        return f"{words} above {schema['exclusiveMinimum']}, up to {schema['maximum']:,}"
    if "maximum" in schema:
        return f"{words}, {schema['minimum']:,} to {schema['maximum']:,}"
    return f"{words}, {schema['minimum']} or more"


def default_in_words(schema: Schema) -> str:
    default = schema.get("default")
    if default is None:
        return ""
    if isinstance(default, list):
        return f"`[{', '.join(default)}]`"
    return f"`{str(default).lower()}`"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(headings) + " |", "|---" * len(headings) + "|"]
    for row in rows:
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |")
    return "\n".join(lines)


def fill(template: str, **parts: str) -> str:
    text = Path(__file__).with_name(template).read_text("utf-8")
    return f"<!-- {NOTICE} -->\n\n{string.Template(text).substitute(parts)}"
