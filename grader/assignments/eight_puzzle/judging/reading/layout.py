"""One program's layout, learnt from its runs together, and the reports that it finds in a run.

The line that comes only with a solution is its message of success, and the one that comes only
without is its message of failure. English words stand in where one of those has not been seen.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, REACHABLE
from grader.assignments.eight_puzzle.judging.reading.items import Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import find_echo, spelt_moves
from grader.assignments.eight_puzzle.judging.reading.report import Field, Report, Route
from grader.assignments.eight_puzzle.judging.reading.sections import (
    Divider,
    Section,
    Slot,
    heuristics_fitting,
    heuristics_fitting_exactly,
    labels_of,
    learn_divider,
    learn_slots,
    values_in,
)
from grader.assignments.eight_puzzle.judging.reading.table import Clues, identify, names_in
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary
from grader.assignments.eight_puzzle.judging.replay import replay

_USUAL = 0.7
_FLAG_IS_OFF = re.compile(r"(?i)\w* ?(?:solved|found|success|reached) ?[:=] ?0")


@dataclass(frozen=True)
class Messages:
    familiar: frozenset[str]
    """Every line that has come with a solution."""
    success: frozenset[str]
    doubtful: tuple[str, ...]
    """Lines that may be the message of success, if none is known to be."""
    vocabulary: Vocabulary

    def outcome(self, section: Section) -> bool | None:
        """Whether the report claims success. None if it claims nothing."""
        puzzle, texts = section.puzzle, section.texts
        claims_success = any(_wording(text) in self.success for text in texts)
        if puzzle.cost is None:
            # A message may come once for all the reports.
            texts = texts_in(section.output.items)
        unusual = [text for text in texts if text.words and _wording(text) not in self.familiar]
        says_failure = any(_says_failure(text, self.vocabulary) for text in unusual)
        says_success = any(_says_success(text, self.vocabulary) for text in unusual)
        if puzzle.cost is None:
            # In place of the program's own message of success, any new line is one of failure.
            is_replaced = unusual and not claims_success and (self.success or not says_success)
            if says_failure or is_replaced:
                return False
            return claims_success or says_success or None
        if claims_success or says_success or (unusual and puzzle.cost == 0 and not says_failure):
            return True
        has_no_path = not (section.path and section.path.moves)
        return False if says_failure and has_no_path else None


def learn_messages(
    solved: Sequence[Section], unsolvable: Sequence[Section], vocabulary: Vocabulary
) -> Messages:
    familiar = frozenset(_wording(text) for section in solved for text in section.texts)
    texts = (item for s in unsolvable for item in s.output.items if isinstance(item, Text))
    without_solution = {_wording(text): text for text in texts}
    failures = [text for key, text in without_solution.items() if key not in familiar]
    lines = {_wording(text): text for section in solved for text in section.texts}
    success = {key for key, text in lines.items() if _says_success(text, vocabulary)}
    # "File read successfully" also comes with a failure. Without one, it may be a false claim.
    if success - without_solution.keys() or any(_says_failure(t, vocabulary) for t in failures):
        success -= without_solution.keys()
    # A line that few reports have, such as a check's "True" at the end, is not the message.
    covered = sum(any(_wording(text) in success for text in s.texts) for s in solved)
    if success and covered >= len(solved) / 2:
        return Messages(familiar, frozenset(success), (), vocabulary)

    remarks = Counter(key for section in solved for key in _remarks(section))
    usual = [key for key in lines if remarks[key] >= _USUAL * len(solved)]
    usual = [key for key in usual if not (failures and key in without_solution)]
    labels = {key for section in solved for key in _board_labels(section)}
    failure_words = {word for text in failures for word in text.words.split() if len(word) > 3}
    doubtful = []
    for key in usual:
        quote = lines[key].quote
        is_a_sentence = quote.endswith(("!", ".")) or failure_words & set(key.split())
        # Just before a board it may be a heading, unless it is the failure's counterpart.
        if failures and (key not in labels or is_a_sentence):
            success.add(key)
        elif not unsolvable and not quote.endswith(":"):
            doubtful.append(quote)
    return Messages(familiar, frozenset(success), () if success else tuple(doubtful), vocabulary)


def _wording(text: Text) -> str:
    """The line's shape, but "Solved: 1" is not "Solved: 0"."""
    return f"{text.shape} 0" if _FLAG_IS_OFF.fullmatch(text.quote) else text.shape


def _says_failure(text: Text, vocabulary: Vocabulary) -> bool:
    words = re.sub(r"\b(?:without|with no) \w+", "", text.words)
    return _wording(text) != text.shape or vocabulary.says("failure", words)


def _says_success(text: Text, vocabulary: Vocabulary) -> bool:
    words = text.words
    for before, after, is_led, _ in text.numbers[-1:]:
        # "States found: 6" is a statistic.
        if is_led and labels_of(Slot(before, after, is_led, 0), vocabulary) - {Field.COST}:
            words = " ".join(words.split()[: -min(3, len(before.split()))])
    return vocabulary.says("success", words) and not _says_failure(text, vocabulary)


def _remarks(section: Section) -> set[str]:
    """The lines that come once, and are neither a label with its number nor a list of moves."""
    times = Counter(text.shape for text in section.texts)
    remarks = set()
    for text in section.texts:
        is_a_statistic = text.numbers and (text.numbers[-1].is_led or not text.numbers[-1].after)
        if text.words and times[text.shape] == 1 and not is_a_statistic and len(text.moves) < 2:
            remarks.add(_wording(text))
    return remarks


def _board_labels(section: Section) -> set[str]:
    """The lines that come just before a board, or before a bare number."""
    labels = set()
    for item, following in zip(section.items, section.items[1:], strict=False):
        if isinstance(item, Text) and (
            isinstance(following, str) or following.quote.startswith(item.quote.rstrip(" :="))
        ):
            labels.add(_wording(item))
    return labels


_MIN_PROOFS = 2


def learn_move_words(sections: Sequence[Section]) -> dict[str, str]:
    """From one heuristic's reports: the four words or letters that spell out legal paths."""
    counts = [Counter(word for t in s.texts for word in t.words.split()) for s in sections]
    varying = set()
    for word in {word for count in counts for word in count}:
        uses = {count[word] for count in counts}
        # A word that comes once in each step, as "move" does, is no direction.
        beyond_steps = {
            count[word] - (s.puzzle.cost or 0) for count, s in zip(counts, sections, strict=True)
        }
        if len(uses) > 1 and len(beyond_steps) > 1:
            varying.add(word)
    symbols = varying if len(varying) == 4 and max(map(len, varying)) < 10 else set()
    for candidates in (symbols, set("".join(varying))):
        for moves in itertools.permutations("UDLR") if len(candidates) == 4 else ():
            words = dict(zip(sorted(candidates), moves, strict=True))
            if sum(_is_solved_by(words, section) for section in sections) >= _MIN_PROOFS:
                return words
    return {}


def _is_solved_by(words: dict[str, str], section: Section) -> bool:
    start, goal = section.puzzle.start, section.puzzle.goal
    routes = (Route(moves=moves) for moves in spelt_moves(section.texts, words))
    return any(replay(route, start, goal).reaches(goal) for route in routes)


def unread_steps(sections: Sequence[Section]) -> tuple[str, ...]:
    """Lines that may be a path, if one heuristic's reports get longer with each move."""
    by_cost = {section.puzzle.cost or 0: section for section in sections}
    costs = sorted(by_cost)
    sizes = [sum(map(_size, by_cost[cost].texts)) for cost in costs]
    steps = zip(itertools.pairwise(costs), itertools.pairwise(sizes), strict=True)
    if len(costs) < 2 or any(more - less < far - near for (near, far), (less, more) in steps):
        return ()
    shortest = Counter(text.shape for text in by_cost[costs[0]].texts)
    longest = by_cost[costs[-1]].texts
    times = Counter(text.shape for text in longest)
    return tuple(text.quote for text in longest if times[text.shape] != shortest[text.shape])[:4]


def _size(text: Text) -> int:
    """It does not grow with the digits of a count or a time."""
    return len(text.words.replace(" ", "")) + len(text.numbers)


# On a nearer board the start, the goal and the path run into each other.
_MIN_TELLING_COST = 2


class Layout:
    def __init__(self, outputs: Sequence[Output], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._move_words: dict[str, str] = {}
        by_command = defaultdict(list)
        for output in outputs:
            if output.items and (output.puzzle.cost or 0) >= _MIN_TELLING_COST:
                by_command[output.asked].append(output)
        self._dividers = {asked: learn_divider(own) for asked, own in by_command.items()}
        self._sources = self._gather_sources(by_command)
        if not self._with_paths():
            for source in (source for own in self._sources.values() for source in own):
                self._move_words = self._move_words or learn_move_words(source)
            self._sources = self._gather_sources(by_command)

        sources = [source for own in self._sources.values() for source in own]
        every = [section for source in sources for section in source]
        self._has_paths = bool(self._with_paths())
        self._unread_steps = next(filter(None, map(unread_steps, sources)), ())
        self._slots = learn_slots([self._with_paths(s) or s for s in sources], vocabulary)
        solved = self._with_paths() or [s for s in every if self._gives_the_cost(s)] or every
        unsolvable = [s for o in outputs if o.puzzle.cost is None for s in self._divide(o)]
        self._messages = learn_messages(solved, unsolvable, vocabulary)
        self._echoes = Counter(r for s in solved for r in ("start", "goal") if self._echo(s, r))
        self.clues = {a: list(map(self._clues, own)) for a, own in self._sources.items()}
        """For each command, what is known of each report that it prints."""

        echoing = {s.puzzle.start for s in every if self._echo(s, "start") == s.puzzle.start}
        solving = {section.puzzle.start for section in self._with_paths()}
        self.responds = len(echoing | solving) > 1 or bool(self._slots.proven)
        """Whether what the program prints depends on the board that it is given."""

    def reports(self, output: Output) -> dict[str, Report]:
        """The reports in one run, by their heuristics."""
        sections = self._divide(output) if output.items else []
        clues = self.clues.get(output.asked, [])
        if len(clues) <= 1 and output.asked != ALL:
            lone = self._lone_heuristic(output.asked)
            return {lone: self._report(sections[0])} if sections else {}
        names = identify(clues)
        if len(sections) == 1 and output.puzzle.cost is None:
            # A test of parity answers for all the searches at once.
            sections *= len(names)
        unnamed = [name for name in HEURISTICS if name not in names]
        reports = {}
        for section, name in zip(sections, names, strict=False):
            report = self._report(section)
            if name is None and unnamed:
                first_lines = tuple(text.quote for text in section.texts[:3]) or ("(no text)",)
                name, report = unnamed.pop(0), replace(report, assumed=first_lines)
            if name and name in HEURISTICS:
                reports[name] = report
        return reports

    def _gather_sources(
        self, outputs: Mapping[str, list[Output]]
    ) -> dict[str, list[list[Section]]]:
        sources = {}
        for asked, own in outputs.items():
            divided = [self._divide(output) for output in own]
            reports = range(self._dividers[asked].reports)
            sources[asked] = [[d[at] for d in divided if at < len(d)] for at in reports]
        return sources

    def _divide(self, output: Output) -> list[Section]:
        sections = self._dividers.get(output.asked, Divider()).divide(output)
        for section in sections:
            section.move_words = self._move_words
        return sections

    def _with_paths(self, sections: Sequence[Section] | None = None) -> list[Section]:
        if sections is None:
            sections = [s for own in self._sources.values() for source in own for s in source]
        return [section for section in sections if section.path and section.path.moves]

    def _gives_the_cost(self, section: Section) -> bool:
        return self._slots.value(Field.COST, values_in(section)) == section.puzzle.cost

    def _counts(self, source: Sequence[Section]) -> list[tuple[Section, int]]:
        counts = ((s, self._slots.value(Field.COUNT, values_in(s))) for s in source)
        return [(section, count) for section, count in counts if count is not None]

    def _clues(self, source: Sequence[Section]) -> Clues:
        names = Counter(names_in(self._own_texts(s), self._vocabulary) for s in source)
        described, numbered = names.most_common(1)[0][0] if names else (None, None)
        counts = self._counts(self._with_paths(source) or source)
        fits, exactly = heuristics_fitting(counts), heuristics_fitting_exactly(counts)
        return Clues(described, numbered, frozenset(fits), frozenset(exactly))

    def _own_texts(self, section: Section) -> list[Text]:
        """Without the lines that every report has, such as a menu's."""
        reports = self._dividers[section.output.asked].reports
        times = Counter(item.quote for item in section.output.items if isinstance(item, Text))
        return [text for text in section.texts if reports == 1 or times[text.quote] < reports]

    def _lone_heuristic(self, asked: str) -> str:
        """The one asked for, unless the program names another and searches just as for that."""
        if asked not in self.clues:
            return asked
        named = self.clues[asked][0].described or self.clues[asked][0].numbered
        if named is None or named == asked or len(self.clues.get(named, ())) != 1:
            return asked
        ours, theirs = (
            {section.puzzle.start: count for section, count in self._counts(self._sources[name][0])}
            for name in (asked, named)
        )
        shared = ours.keys() & theirs.keys()
        return named if len(shared) > 1 and all(ours[s] == theirs[s] for s in shared) else asked

    def _report(self, section: Section) -> Report:
        values, cost = values_in(section), section.puzzle.cost
        count = self._slots.value(Field.COUNT, values)
        if cost is None and count is None:
            count = next((value for value in values.values() if value >= REACHABLE - 1), None)
        spare = self._slots.spare_in(values) if count is None else []
        if len(spare) == 1 and Field.COUNT in self._slots.proven:
            # The program gives a count elsewhere, and has worded this one for its heuristic.
            count = values[spare.pop()]
        report = Report(
            outcome=self._messages.outcome(section),
            start=self._echo(section, "start"),
            goal=self._echo(section, "goal"),
            route=section.path.route if section.path else None,
            cost=self._slots.value(Field.COST, values),
            path_states=self._slots.value(Field.PATH_STATES, values),
            count=count,
        )
        if cost is None and self._slots.is_traced(Field.COST, values):
            report = replace(report, cost=None)
        if cost is not None and cost < _MIN_TELLING_COST:
            report = self._near_the_goal(report, section)
        doubts = {Field.COUNT: section.lines_with(values[s] for s in spare)} if spare else {}
        if cost is not None and report.outcome is None and self._messages.doubtful:
            doubts[Field.OUTCOME] = self._messages.doubtful
        if cost is not None and not self._has_paths and self._unread_steps:
            doubts[Field.PATH] = self._unread_steps
            if all(isinstance(item, Text) for item in section.output.items):
                doubts |= dict.fromkeys((Field.START, Field.GOAL), self._unread_steps)
        return replace(report, doubts=doubts)

    def _echo(self, section: Section, role: str) -> str | None:
        wanted = section.puzzle.start if role == "start" else section.puzzle.goal
        own = find_echo(section.items, section.path, role, wanted, self._vocabulary)
        if own or len(section.items) == len(section.output.items):
            return own
        # The boards may be shown once, before the first report or after the last.
        sections = self._divide(section.output)
        echoes = [find_echo(s.items, s.path, role, wanted, self._vocabulary) for s in sections]
        return None if any(echoes[1:-1]) else echoes[0] or echoes[-1]

    def _near_the_goal(self, report: Report, section: Section) -> Report:
        """With so few boards, the program's habits on others tell what each stands for."""
        start, goal = section.puzzle.start, section.puzzle.goal
        boards = {item for item in section.items if isinstance(item, str)}
        shown = {item for item in section.output.items if isinstance(item, str)}
        if not boards <= {start, goal}:
            return report
        has_steps = boards or any(isinstance(i, Text) and i.moves for i in section.items)
        has_path = self._has_paths and (has_steps or start == goal) and report.outcome is not False
        return replace(
            report,
            start=start if self._echoes["start"] and start in shown else None,
            goal=goal if self._echoes["goal"] and goal in shown else None,
            route=Route(tuple(dict.fromkeys((start, goal)))) if has_path else None,
        )
