"""What a program's files suggest about its input. A hint only changes the order of the trials.

A cost says how unlikely a guess is: 0 for the likeliest, and about 5 for a long shot.
"""

import itertools
import re
from collections.abc import Iterable, Mapping

from grader.assignments.eight_puzzle.judging.discovery.plan import Notation
from grader.assignments.eight_puzzle.judging.discovery.samples import Sample, boards_in, read_sample

_LITERAL = re.compile(r"\"([^\"\n]{0,200})\"|'([^'\n]{0,200})'")
_FILE_NAME = re.compile(r"(?:\./)?((?:\w[\w-]{0,40}/){0,3}\w[\w.-]{0,60})")
_DATA_ENDINGS = (".txt", ".in", ".dat", ".csv", ".inp", ".input", ".data", ".text", ".json")
_OPENED = re.compile(r"(?:open|stream(?: \w{1,40})?|File\w{0,20}) ?\(\s{0,9}[\"']([^\"'\n]{1,80})")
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


def file_names_in(message: str) -> list[str]:
    """The data files that a message, such as "not found", names."""
    words = (word.rstrip(".") for word in re.split(r"[\s'\":,()]+", message[-2000:]))
    return _inside_the_folder(word for word in words if word.lower().endswith(_DATA_ENDINGS))


def _inside_the_folder(names: Iterable[str]) -> list[str]:
    matches = filter(None, map(_FILE_NAME.fullmatch, names))
    return list(dict.fromkeys(match[1] for match in matches))
