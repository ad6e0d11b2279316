"""Reads the options out of a program's menus and prompts, in any language."""

import itertools
import re

_KEY = re.compile(r"(?<![\w.'*])([0-9]|[A-Za-z])(?![\w'*]|\.\d)")
_LETTER_KEY = re.compile(r"^\W{0,4}[A-Za-z]\s{0,3}[.):\]=-]|[/|(\['\"][A-Za-z][/|)\]'\"]")
_RANGE = re.compile(r"(?<!\d)([01]) ?(?:-|\.\.) ?([2-6])(?!\d)")
# Typed input is not echoed, so earlier prompts run on into the first line of a menu.
_PROMPTS_BEFORE_A_MENU = re.compile(r"^.*: (?=[01aA][.)] )")
_MAX_LINES, _MAX_LINE = 80, 400


def options_in(printed: str) -> dict[str, str]:
    """Each key with its label. A later menu replaces an earlier one's labels, and comes first."""
    every: dict[str, str] = {}
    for menu in reversed(menus_in(printed)):
        for key, label in menu.items():
            every.setdefault(key, label)
    return every


def menus_in(printed: str) -> list[dict[str, str]]:
    """A key that comes again starts another menu."""
    lines = printed.splitlines()
    if len(lines) > _MAX_LINES:
        lines = lines[: _MAX_LINES // 2] + lines[-_MAX_LINES // 2 :]
    menus: list[dict[str, str]] = [{}]
    for line in lines:
        options = _options_on(_PROMPTS_BEFORE_A_MENU.sub("", line[-_MAX_LINE:]))
        is_a_reminder = len(options) > 1 and options.keys() <= menus[-1].keys()
        if is_a_reminder and not re.search(r"[^\W\d]{3}", "".join(list(options.values())[:-1])):
            continue
        if options.keys() & menus[-1].keys():
            menus.append({})
        menus[-1].update(options)
    return menus


def _options_on(line: str) -> dict[str, str]:
    if not re.search(r"[^\W\d_]{2}|\w/\w|[Hh]\d", line):
        return {}
    keys = _counting_keys(line) or _letter_keys(line)
    span = _RANGE.search(line)
    if span and all(span.start() <= key.start() < span.end() for key in keys):
        return dict.fromkeys(map(str, range(int(span[1]), int(span[2]) + 1)), "")
    if len(keys) == 1:
        return {keys[0][0]: f"{line[: keys[0].start()]} {line[keys[0].end() :]}"}
    ends = [key.start() for key in keys[1:]] + [len(line)]
    labels = [line[key.end() : end] for key, end in zip(keys, ends, strict=False)]
    if labels and not re.search(r"\w", labels[-1]):
        # Each label comes before its key, as in "zero (1), Manhattan (2)".
        labels = [line[: keys[0].start()], *labels[:-1]]
    return {key[0]: label for key, label in zip(keys, labels, strict=True)}


def _counting_keys(line: str) -> list[re.Match[str]]:
    """The first digit that stands alone, and those that count on from it."""
    keys: list[re.Match[str]] = []
    for key in _KEY.finditer(line):
        if key[0].isdigit() and (not keys or int(key[0]) == int(keys[-1][0]) + 1):
            keys.append(key)
    is_lettered = bool(keys) and any(
        k.start() < min(keys[0].start(), 4) for k in _letter_keys(line)
    )
    return [] if is_lettered else keys


def _letter_keys(line: str) -> list[re.Match[str]]:
    """Single letters that are set off as in "a) …" or "[y/n]"."""
    keys = []
    for key in _KEY.finditer(line):
        around = (line[: key.end() + 4], line[max(0, key.start() - 1) : key.end() + 1])
        texts = itertools.compress(around, (key.start() < 5, True))
        if key[0].isalpha() and any(map(_LETTER_KEY.search, texts)):
            keys.append(key)
    return keys
