"""What a program's files suggest about its input. A hint only changes the order of the trials.

A cost says how unlikely a guess is: 0 for the likeliest, and about 5 for a long shot.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from grader.api import Run
from grader.assignments.eight_puzzle.judging.discovery.bench import GOAL, START, Notation

_CELL = re.compile(r"([Tt]?)(-1|[0-9])|(?<![A-Za-z])[BbXxEe](?![A-SU-Za-z])|[_*#.?-]")
_TILES = set("12345678")
_MAX_GAP = 24
_MAX_CHARACTERS = 50_000


class Written(NamedTuple):
    begin: int
    end: int
    notation: Notation


class Sample(NamedTuple):
    template: str
    """The text, with placeholders for its first two boards."""
    notation: Notation

    @property
    def has_both(self) -> bool:
        return GOAL in self.template


def read_sample(text: str) -> Sample | None:
    boards = list(boards_in(text))
    if not boards:
        return None
    template, done = "", 0
    for board, placeholder in zip(boards, (START, GOAL), strict=False):
        template += _escaped(text[done : board.begin]) + placeholder
        done = board.end
    rest = text[done:] if len(boards) <= 2 else text[done:].partition("\n")[0] + "\n"
    return Sample(template + _escaped(rest), boards[0].notation)


def boards_in(text: str) -> Iterator[Written]:
    cells = list(_CELL.finditer(text[:_MAX_CHARACTERS]))
    at = 0
    while at + 9 <= len(cells):
        nine = cells[at : at + 9]
        if notation := _notation_of(nine, text):
            yield Written(nine[0].start(), nine[-1].end(), notation)
        at += 9 if notation else 1


def _notation_of(cells: list[re.Match[str]], text: str) -> Notation | None:
    """None unless the cells are a board, with one gap in its rows and one between them."""
    tiles = [cell for cell in cells if cell[2] in _TILES]
    if len(tiles) != len(_TILES) or {tile[2] for tile in tiles} != _TILES:
        return None
    gaps = [text[cells[at].end() : cells[at + 1].start()] for at in range(8)]
    if any(len(gap) > _MAX_GAP or re.search(r"\w", gap) for gap in gaps):
        return None
    in_rows = [gap for at, gap in enumerate(gaps) if at % 3 != 2]
    if len({_marks(gap) for gap in in_rows}) > 1 or _marks(gaps[2]) != _marks(gaps[5]):
        return None
    (blank,) = (cell[0] for cell in cells if cell not in tiles)
    return Notation(blank, min(in_rows, key=len), min(gaps[2], gaps[5], key=len), tiles[0][1])


def _marks(gap: str) -> str:
    """A gap without the spaces that line up columns, or the quotes round a blank."""
    return re.sub(r"[ \t'\"]", "", gap)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


_LITERAL = re.compile(r"\"([^\"\n]{0,200})\"|'([^'\n]{0,200})'")
_FILE_NAME = re.compile(r"(?:\./)?((?:\w[\w-]{0,40}/){0,3}\w[\w.-]{0,60})")
_DATA_ENDINGS = (".txt", ".in", ".dat", ".csv", ".inp", ".input", ".data", ".text", ".json")
_OPENED = re.compile(r"(?:open|stream(?: \w{1,40})?|File\w{0,20}) ?\(\s{0,9}[\"']([^\"'\n]{1,80})")
_ONLY_ARGUMENT = re.compile(r"= ?\w{1,40}\([\"']([\w.]{2,40})[\"']\)")
_WORD = re.compile(r"[^\W_][\w*-]{0,19}")
_OPTION = re.compile(r"--?[A-Za-z][\w-]{0,19}")
_USES = {
    "arguments": r"arg[sv]\s?[\[.{]|sys\.argv|argparse|import argv|getopt|click|varargin|nargin",
    "files": r"open|fstream|File|Path|loadtxt|read_|load\(",
    "stdin": r"input|stdin|cin\b|scanf|System\.in|get(?:s|char)|[Cc]onsole|open\(0",
}
_BLANKS = {"0": 0, "B": 2, "_": 2.5, "-1": 3, "9": 3, "*": 3.5, "x": 4, "b": 4, "X": 4, "-": 4.5}
_NAMED_BLANK = re.compile(r"[\w,] [('\"]?(-1|[0_*BX])[)'\"]?(?: [^\W\d]|[):.]|$)")
_RARE_BLANKS = ("#", ".", "e", "E", " ")
_MAX_SAMPLES = 12


class Hints:
    def __init__(self, sources: Mapping[str, str], other_files: Mapping[str, str]) -> None:
        self._source = "\n".join(sources.values())
        found = (double or single for double, single in _LITERAL.findall(self._source))
        self._literals = list(dict.fromkeys(found))
        self._notes = "\n".join(other_files.values())
        self.samples: dict[str, Sample] = {}
        """The files that hold a board, those that the source names first."""
        for name in sorted(other_files, key=lambda name: not self.names(name)):
            if len(self.samples) < _MAX_SAMPLES and (sample := read_sample(other_files[name])):
                self.samples[name] = sample
        self.notations = self._ranked_notations()
        """Each with its cost, the likeliest first."""

    def cost_of(self, channel: str) -> float:
        """Of input through `arguments`, `files` or `stdin`."""
        return 0 if re.search(_USES[channel], self._source) else 6

    def names(self, path: str) -> bool:
        return path.rpartition("/")[2] in self._source

    @property
    def file_names(self) -> list[str]:
        """The files that the source may read."""
        written = [text for text in self._literals if text.lower().endswith(_DATA_ENDINGS)]
        names = [*filter(self.names, self.samples), *written, *_OPENED.findall(self._source)]
        if not names and not self.cost_of("files"):
            # A name with no ending may be passed to a function of the student's.
            names = _ONLY_ARGUMENT.findall(self._source)
        return _inside_the_folder(names)

    @property
    def options(self) -> list[str]:
        return [text for text in self._literals if _OPTION.fullmatch(text)]

    def words(self, printed: str) -> dict[str, float]:
        """What may select a heuristic, with costs. `printed` is a prompt or a usage message."""
        shown, noted = (dict.fromkeys(_WORD.findall(text)) for text in (printed, self._notes))
        costs = dict.fromkeys(list(shown)[-30:], 4.0)
        for word in filter(_WORD.fullmatch, self._literals):
            costs[word] = 0.5 if word in shown or word in noted else 2
        costs.update({"1": 1, "h1": min(costs.get("h1", 2), 2)})
        return dict(sorted(costs.items(), key=lambda item: item[1]))

    def _ranked_notations(self) -> list[tuple[float, Notation]]:
        sampled = [sample.notation for sample in self.samples.values()]
        quoted = [board.notation for text in self._literals for board in boards_in(text)]
        blanks = self._blank_costs([*sampled, *quoted])
        has_commas = any(text.strip() == "," for text in self._literals)
        gaps = {" ": 0, "": 1.5, ",": 0.5 if has_commas else 3}
        costs: dict[Notation, float] = {}
        for blank, gap in itertools.product(blanks, gaps):
            costs[Notation(blank, gap, "\n")] = blanks[blank] + gaps[gap]
            costs[Notation(blank, gap, gap)] = blanks[blank] + gaps[gap] + 0.2
        lists = 1 if re.search(r"eval|json", self._source) else 6
        for blank, cost in blanks.items():
            costs[Notation(blank, "\n", "\n")] = cost + 0.6
            costs[Notation(blank, ",", ",", "", "[", "]")] = cost + lists
            costs[Notation(blank, ",", "],[", "", "[[", "]]")] = cost + lists
        handout = 0.5 if {"T", "T1"} & set(self._literals) else 2
        for gap, row_gap in ((" ", "\n"), (" ", " "), ("\n", "\n")):
            costs[Notation("B", gap, row_gap, "T")] = handout
        costs.update(dict.fromkeys(quoted, 0) | dict.fromkeys(sampled, -0.5))
        return sorted(((cost, n) for n, cost in costs.items()), key=lambda pair: pair[0])

    def _blank_costs(self, examples: list[Notation]) -> dict[str, float]:
        costs = dict(_BLANKS)
        for blank in (*_BLANKS, *_RARE_BLANKS):
            if blank in self._literals or f"== {blank}" in self._source:
                costs[blank] = min(costs.get(blank, 9), 1 if blank in _BLANKS else 3)
        for text in self._literals:
            # As in "Use -1 for the blank".
            if len(text.split()) > 2 and (named := _NAMED_BLANK.search(text)):
                costs[named[1]] = min(costs[named[1]], -0.1)
        in_source = (board.notation for board in boards_in(self._source))
        for example in (*examples, *in_source):
            costs[example.blank] = min(costs.get(example.blank, 9), 0.3)
        return costs


def usage_in(run: Run) -> str:
    """What a program says for itself. Of a stack trace, only the message can be that."""
    complaint = run.stderr.decode(errors="replace").strip()
    if complaint.startswith("Traceback"):
        complaint = complaint.rpartition("\n")[2].partition(":")[2]
    return run.stdout.decode(errors="replace") + "\n" + complaint.partition("\n\tat ")[0]


def file_names_in(message: str) -> list[str]:
    """The data files that a message, such as "not found", names."""
    words = (word.rstrip(".") for word in re.split(r"[\s'\":,()]+", message[-2000:]))
    return _inside_the_folder(word for word in words if word.lower().endswith(_DATA_ENDINGS))


def _inside_the_folder(names: Iterable[str]) -> list[str]:
    matches = filter(None, map(_FILE_NAME.fullmatch, names))
    return list(dict.fromkeys(match[1] for match in matches))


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
