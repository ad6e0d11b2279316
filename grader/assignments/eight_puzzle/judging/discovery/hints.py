"""Collects hints about a program's input from its source, its sample files and what it prints.

Hints suggest which plans to try, and in what order. They never prove anything: only a run can. Most
come with a *cost*, which says how unlikely a guess is. It is about 0 for the likeliest guess, and
about 5 for a long shot.

`Hints` reads the program's files. The functions after it read sample inputs, error messages and
menus.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from grader.api import Run
from grader.assignments.eight_puzzle.judging.boards import Board
from grader.assignments.eight_puzzle.judging.discovery.bench import GOAL, START, Notation

# Reading source code.
_LITERAL = re.compile(r"\"([^\"\n]{0,200})\"|'([^'\n]{0,200})'")
# A relative path that stays inside the program's folder.
_FILE_NAME = re.compile(r"(?:\./)?((?:\w[\w-]{0,40}/){0,3}\w[\w.-]{0,60})")
_DATA_ENDINGS = (".txt", ".in", ".dat", ".csv", ".inp", ".input", ".data", ".text", ".json")
# The name in a call such as open("name") or new FileReader("name").
_OPENED = re.compile(r"(?:open|stream(?: \w{1,40})?|File\w{0,20}) ?\(\s{0,9}[\"']([^\"'\n]{1,80})")
# The name in a call such as board = load("name").
_ONLY_ARGUMENT = re.compile(r"= ?\w{1,40}\([\"']([\w.]{2,40})[\"']\)")
_WORD = re.compile(r"[^\W_][\w*-]{0,19}")
_OPTION = re.compile(r"--?[A-Za-z][\w-]{0,19}")
# Signs that a program reads each kind of input.
_USES = {
    "arguments": r"arg[sv]\s?[\[.{]|sys\.argv|argparse|import argv|getopt|click|varargin|nargin",
    "files": r"open|fstream|File|Path|loadtxt|read_|load\(",
    "stdin": r"input|stdin|cin\b|scanf|System\.in|get(?:s|char)|[Cc]onsole|open\(0",
}
# The ways to write the blank, with their costs.
_BLANKS = {"0": 0, "B": 2, "_": 2.5, "-1": 3, "9": 3, "*": 3.5, "x": 4, "b": 4, "X": 4, "-": 4.5}
# A blank that a prompt names, as in "Use -1 for the blank".
_NAMED_BLANK = re.compile(r"[\w,] [('\"]?(-1|[0_*BX])[)'\"]?(?: [^\W\d]|[):.]|$)")
_RARE_BLANKS = ("#", ".", "e", "E", " ")
_MAX_SAMPLES = 12

# Reading a board in a sample input. A cell is a tile, or a letter or a sign for the blank.
_CELL = re.compile(r"([Tt]?)(-1|[0-9])|None|(?<![A-Za-z])[BbXxEe](?![A-SU-Za-z])|[_*#.?-]")
_TILES = set("12345678")
_MAX_GAP = 24
_MAX_CHARACTERS = 50_000

# Reading a menu. A *key* is a digit or a letter that stands alone, which the user may type.
_KEY = re.compile(r"(?<![\w.'*])([0-9]|[A-Za-z])(?![\w'*]|\.\d)")
_LETTER_KEY = re.compile(r"^\W{0,4}[A-Za-z]\s{0,3}[.):\]=-]|[/|(\['\"][A-Za-z][/|)\]'\"]")
# A range of keys, as in "Choose (1-4)".
_RANGE = re.compile(r"(?<!\d)([01]) ?(?:-|\.\.) ?([2-6])(?!\d)")
# Typed input is not echoed, so earlier prompts run on into the first line of a menu.
_PROMPTS_BEFORE_A_MENU = re.compile(r"^.*: (?=[01aA][.)] )")
_MAX_LINES, _MAX_LINE = 80, 400


class WrittenBoard(NamedTuple):
    """A board that was found in a text, with where it begins and ends."""

    begin: int
    end: int
    notation: Notation
    board: Board


class Sample(NamedTuple):
    """An input file that was handed in with the program."""

    template: str
    """The file's text, with placeholders for its first two boards."""
    notation: Notation

    @property
    def has_both(self) -> bool:
        """Return True if the file holds a goal as well as a start."""
        return GOAL in self.template


class Hints:
    """What a program's source and other files suggest about its input."""

    def __init__(self, sources: Mapping[str, str], other_files: Mapping[str, str]) -> None:
        self._source = "\n".join(sources.values())
        found = (double or single for double, single in _LITERAL.findall(self._source))
        self._literals = list(dict.fromkeys(found))
        self._notes = "\n".join(other_files.values())
        self.samples: dict[str, Sample] = {}
        """The files that hold a board, by name. Those that the source mentions come first."""
        for name in sorted(other_files, key=lambda name: not self._mentions(name)):
            if len(self.samples) < _MAX_SAMPLES and (sample := read_sample(other_files[name])):
                self.samples[name] = sample
        self.notations = self._ranked_notations()
        """The notations to try, each after its cost, with the likeliest first."""

    def cost_of(self, channel: str) -> float:
        """Return the cost of guessing that the program reads `arguments`, `files` or `stdin`."""
        return 0 if re.search(_USES[channel], self._source) else 6

    @property
    def file_names(self) -> list[str]:
        """Return the names of the files that the program may read."""
        names = [name for name in self.samples if self._mentions(name)]
        names += [text for text in self._literals if text.lower().endswith(_DATA_ENDINGS)]
        names += _OPENED.findall(self._source)
        if not names and not self.cost_of("files"):
            # A name with no extension may be passed to a function of the student's own.
            names = _ONLY_ARGUMENT.findall(self._source)
        return _safe_file_names(names)

    @property
    def options(self) -> list[str]:
        """Return the strings in the source that look like options, such as "--input"."""
        return [text for text in self._literals if _OPTION.fullmatch(text)]

    def words(self, printed: str) -> dict[str, float]:
        """Return the words that may select a heuristic, with their costs, cheapest first.

        `printed` is a prompt or a usage message. The likeliest words are strings in the source that
        also come in it, or in another file such as a README.
        """
        shown = dict.fromkeys(_WORD.findall(printed))
        noted = set(_WORD.findall(self._notes))
        costs = dict.fromkeys(list(shown)[-30:], 4.0)
        for word in filter(_WORD.fullmatch, self._literals):
            costs[word] = 0.5 if word in shown or word in noted else 2
        costs.update({"1": 1, "h1": min(costs.get("h1", 2), 2)})
        return dict(sorted(costs.items(), key=lambda item: item[1]))

    def _mentions(self, path: str) -> bool:
        """Return True if the source has this file's name in it."""
        return path.rpartition("/")[2] in self._source

    def _ranked_notations(self) -> list[tuple[float, Notation]]:
        """Give a cost to every notation that we know, and to any that the program's files use."""
        sampled = [sample.notation for sample in self.samples.values()]
        quoted = [board.notation for text in self._literals for board in boards_in(text)]
        blanks = self._blank_costs([*sampled, *quoted])
        costs: dict[Notation, float] = {}

        # Three rows, or one line.
        has_commas = any(text.strip() == "," for text in self._literals)
        gaps = {" ": 0, "": 1.5, ",": 0.5 if has_commas else 3}
        for blank, gap in itertools.product(blanks, gaps):
            costs[Notation(blank, gap, "\n")] = blanks[blank] + gaps[gap]
            costs[Notation(blank, gap, gap)] = blanks[blank] + gaps[gap] + 0.2

        # A line for each cell, a list, or a list of rows.
        lists = 1 if re.search(r"eval|json", self._source) else 6
        for blank, cost in blanks.items():
            costs[Notation(blank, "\n", "\n")] = cost + 0.6
            costs[Notation(blank, ",", ",", "", "[", "]")] = cost + lists
            costs[Notation(blank, ",", "],[", "", "[[", "]]")] = cost + lists

        # The handout's "T1 T2 B".
        handout = 0.5 if {"T", "T1"} & set(self._literals) else 2
        for gap, row_gap in ((" ", "\n"), (" ", " "), ("\n", "\n")):
            costs[Notation("B", gap, row_gap, "T")] = handout

        # An example of the student's own is the best hint of all.
        costs.update(dict.fromkeys(quoted, 0))
        costs.update(dict.fromkeys(sampled, -0.5))
        ranked = sorted(costs, key=costs.__getitem__)
        return [(costs[notation], notation) for notation in ranked]

    def _blank_costs(self, examples: list[Notation]) -> dict[str, float]:
        """Return the cost of each way to write the blank, lowered for those that the files use."""
        costs = dict(_BLANKS)
        for blank in (*_BLANKS, *_RARE_BLANKS):
            if blank in self._literals or f"== {blank}" in self._source:
                costs[blank] = min(costs.get(blank, 9), 1 if blank in _BLANKS else 3)
        for text in self._literals:
            if len(text.split()) > 2 and (named := _NAMED_BLANK.search(text)):
                costs[named[1]] = min(costs[named[1]], -0.1)
        in_source = [board.notation for board in boards_in(self._source)]
        for example in (*examples, *in_source):
            costs[example.blank] = min(costs.get(example.blank, 9), 0.3)
        return costs


# Sample inputs


def read_sample(text: str) -> Sample | None:
    """Turn a sample input into a template for our own boards. Return None if it has no board."""
    boards = list(boards_in(text))
    if not boards:
        return None
    template, done = "", 0
    for board, placeholder in zip(boards, (START, GOAL), strict=False):
        template += escaped(text[done : board.begin]) + placeholder
        done = board.end
    rest = text[done:]
    if len(boards) > 2:
        # The file has more than one puzzle. End it with the line that ends the first.
        rest = rest.partition("\n")[0] + "\n"
    return Sample(template + escaped(rest), boards[0].notation)


def boards_in(text: str) -> Iterator[WrittenBoard]:
    """Yield each board that is written in the text, which may be an input or source code."""
    cells = list(_CELL.finditer(text[:_MAX_CHARACTERS]))
    at = 0
    while at + 9 <= len(cells):
        nine = cells[at : at + 9]
        if notation := _notation_of(nine, text):
            board = "".join(cell[2] if cell[2] in _TILES else "0" for cell in nine)
            yield WrittenBoard(nine[0].start(), nine[-1].end(), notation, board)
        at += 9 if notation else 1


def _notation_of(cells: list[re.Match[str]], text: str) -> Notation | None:
    """Return the notation of nine cells, or None unless they are a board with regular gaps."""
    tiles = [cell for cell in cells if cell[2] in _TILES]
    if len(tiles) != len(_TILES) or {tile[2] for tile in tiles} != _TILES:
        return None
    gaps = [text[cell.end() : following.start()] for cell, following in itertools.pairwise(cells)]
    if any(len(gap) > _MAX_GAP or re.search(r"\w", gap) for gap in gaps):
        return None
    in_rows = [gap for at, gap in enumerate(gaps) if at % 3 != 2]
    between_rows = [gaps[2], gaps[5]]
    for alike in (in_rows, between_rows):
        if len(set(map(_without_padding, alike))) > 1:
            return None
    (blank,) = (cell[0] for cell in cells if cell not in tiles)
    return Notation(blank, min(in_rows, key=len), min(between_rows, key=len), prefix=tiles[0][1])


def _without_padding(gap: str) -> str:
    """Remove from a gap any spaces that line up columns, and any quotes around a blank."""
    return re.sub(r"[ \t'\"]", "", gap)


def escaped(text: str) -> str:
    """Double the braces, so that a recipe does not take them for a placeholder."""
    return text.replace("{", "{{").replace("}", "}}")


# Error messages


def usage_in(run: Run) -> str:
    """Return what a run printed, with its error message but without any stack trace."""
    complaint = run.stderr.decode(errors="replace").strip()
    if complaint.startswith("Traceback"):
        complaint = complaint.rpartition("\n")[2].partition(":")[2]
    return run.stdout.decode(errors="replace") + "\n" + complaint.partition("\n\tat ")[0]


def file_names_in(message: str) -> list[str]:
    """Return the data files that a message names, as in "start.txt not found"."""
    words = (word.rstrip(".") for word in re.split(r"[\s'\":,()]+", message[-2000:]))
    return _safe_file_names(word for word in words if word.lower().endswith(_DATA_ENDINGS))


def _safe_file_names(names: Iterable[str]) -> list[str]:
    """Keep the names that are plain paths inside the program's folder, without repeats."""
    matches = filter(None, map(_FILE_NAME.fullmatch, names))
    return list(dict.fromkeys(match[1] for match in matches))


# Menus


def options_in(printed: str) -> dict[str, str]:
    """Return every key that the printed menus offer, with its label.

    The last menu's keys come first. If two menus have the same key, the later label is kept.
    """
    every: dict[str, str] = {}
    for menu in reversed(menus_in(printed)):
        for key, label in menu.items():
            every.setdefault(key, label)
    return every


def menus_in(printed: str) -> list[dict[str, str]]:
    """Return each menu's keys and labels. A key that comes again starts a new menu."""
    lines = printed.splitlines()
    if len(lines) > _MAX_LINES:
        lines = lines[: _MAX_LINES // 2] + lines[-_MAX_LINES // 2 :]
    menus: list[dict[str, str]] = [{}]
    for line in lines:
        options = _options_on(_PROMPTS_BEFORE_A_MENU.sub("", line[-_MAX_LINE:]))
        if _is_a_reminder(options, menus[-1]):
            continue
        if options.keys() & menus[-1].keys():
            menus.append({})
        menus[-1].update(options)
    return menus


def _is_a_reminder(options: dict[str, str], menu: dict[str, str]) -> bool:
    """Return True if a line only repeats the menu's keys, as "Enter 1, 2 or 3" does."""
    if len(options) < 2 or not options.keys() <= menu.keys():
        return False
    between_keys = "".join(list(options.values())[:-1])
    return not re.search(r"[^\W\d]{3}", between_keys)


def _options_on(line: str) -> dict[str, str]:
    """Return the keys that one line offers, with their labels."""
    if not re.search(r"[^\W\d_]{2}|\w/\w|[Hh]\d", line):
        # It has no word, no "y/n" and no "h1". It may be a row of a board.
        return {}
    keys = _counting_keys(line) or _letter_keys(line)
    span = _RANGE.search(line)
    if span and all(span.start() <= key.start() < span.end() for key in keys):
        low, high = int(span[1]), int(span[2])
        return {str(number): "" for number in range(low, high + 1)}
    if not keys:
        return {}
    if len(keys) == 1:
        key = keys[0]
        return {key[0]: f"{line[: key.start()]} {line[key.end() :]}"}
    ends = [key.start() for key in keys[1:]] + [len(line)]
    labels = [line[key.end() : end] for key, end in zip(keys, ends, strict=True)]
    if not re.search(r"\w", labels[-1]):
        # Each label comes before its key, as in "zero (1), Manhattan (2)".
        labels = [line[: keys[0].start()], *labels[:-1]]
    return {key[0]: label for key, label in zip(keys, labels, strict=True)}


def _counting_keys(line: str) -> list[re.Match[str]]:
    """Return the first digit that stands alone, and those that count on from it."""
    keys: list[re.Match[str]] = []
    for key in _KEY.finditer(line):
        if key[0].isdigit() and (not keys or int(key[0]) == int(keys[-1][0]) + 1):
            keys.append(key)
    # In "b) 2 tiles" the key is the letter, and the digit is only part of its label.
    if keys and any(letter.start() < min(keys[0].start(), 4) for letter in _letter_keys(line)):
        return []
    return keys


def _letter_keys(line: str) -> list[re.Match[str]]:
    """Return the single letters that are set apart as keys, as in "a) zero" or "[y/n]"."""
    keys = []
    for key in _KEY.finditer(line):
        if not key[0].isalpha():
            continue
        opens_the_line = key.start() < 5 and _LETTER_KEY.search(line[: key.end() + 4])
        with_neighbours = line[max(0, key.start() - 1) : key.end() + 1]
        if opens_the_line or _LETTER_KEY.search(with_neighbours):
            keys.append(key)
    return keys
