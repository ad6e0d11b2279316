"""Learns one program's layout from all its runs, and then reads the reports in any one run.

`Layout` is the entry point. It uses `sections.py` to propose a `Reading`, which says which report
and which number is which, unless the marker has confirmed one. The rest of this file learns two
more things: how the program says that it succeeded or failed, and what its own words for the four
directions are.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.api import NO_GROUP, Reading
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, REACHABLE, Board
from grader.assignments.eight_puzzle.judging.parts import Field, Report, Route
from grader.assignments.eight_puzzle.judging.reading.items import Text, names_in, texts_in
from grader.assignments.eight_puzzle.judging.reading.labels import labels_in, slot_of
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import find_echo, replay, spelt_moves
from grader.assignments.eight_puzzle.judging.reading.sections import (
    NUMERIC_FIELDS,
    Clues,
    Divider,
    Section,
    Series,
    Slot,
    heuristics_fitting,
    heuristics_fitting_exactly,
    identify,
    labels_of,
    learn_divider,
    learn_slots,
    plain_label,
    values_in,
)
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

# We learn only from puzzles of at least this many moves. With fewer, the path has no boards but the
# start and the goal, so we can't tell it from the echoes of those two.
_MIN_COST_TO_LEARN_FROM = 2
# A message of success must come in at least this share of the reports that have a solution.
_MOST_REPORTS = 0.7
# A guess at the program's words for the directions must solve this many puzzles.
_MIN_PROOFS = 2
# A line such as "Solved: 0", which reports failure with a word of success.
_FLAG_IS_OFF = re.compile(r"(?i)\w* ?(?:solved|found|success|reached) ?[:=] ?0")


class Layout:
    """How one program lays out its reports."""

    def __init__(
        self, outputs: Sequence[Output], vocabulary: Vocabulary, confirmed: Reading | None = None
    ) -> None:
        self._outputs, self._vocabulary, self._confirmed = outputs, vocabulary, confirmed
        self._move_words: dict[str, str] = {}
        by_command = defaultdict(list)
        for output in outputs:
            if output.items and (output.puzzle.cost or 0) >= _MIN_COST_TO_LEARN_FROM:
                by_command[output.asked].append(output)

        # Divide the outputs into reports, and find their paths.
        self._dividers = {asked: learn_divider(own) for asked, own in by_command.items()}
        self._series = self._gather_series(by_command)
        if not _with_paths(self._all_sections()):
            # The paths may be in the program's own words. A section remembers its path, so we must
            # divide the outputs again after learning those.
            self._move_words = _learn_move_words(self._all_series())
            self._series = self._gather_series(by_command)
        all_series, sections = self._all_series(), self._all_sections()
        with_paths = _with_paths(sections)
        self._has_paths = bool(with_paths)

        # Learn what the numbers and the messages mean, from the most trustworthy reports there are.
        trusted = [_with_paths(each) or each for each in all_series]
        self._slots, has_fitting_numbers = learn_slots(trusted, vocabulary)
        self._familiar = {slot for each in trusted for own in each for slot in values_in(own)}
        if confirmed:
            for field in NUMERIC_FIELDS:
                labels = confirmed.numbers.get(field, ())
                self._slots[field] = [slot_of(label, vocabulary) for label in labels]
        solved = with_paths or list(filter(self._gives_the_cost, sections)) or sections
        unsolvable = []
        for output in outputs:
            if output.puzzle.cost is None:
                unsolvable += self.divide(output)
        self._messages = _learn_messages(solved, unsolvable, vocabulary)
        self._echoes_start = any(self._echo(section, "start") for section in solved)
        self._echoes_goal = any(self._echo(section, "goal") for section in solved)

        self.clues: dict[str, list[Clues]] = {}
        """For each command, the evidence about the heuristic of each report that it prints."""
        for asked, own in self._series.items():
            self.clues[asked] = [self._gather_clues(series) for series in own]

        known_starts = {section.puzzle.start for section in with_paths}
        for section in sections:
            if section.puzzle.start in section.items:
                known_starts.add(section.puzzle.start)
        self.responds = len(known_starts) > 1 or has_fitting_numbers
        """True if what the program prints depends on the board that it is given."""

    @cached_property
    def reading(self) -> Reading:
        """Return the parts of the marker's reading that fit the outputs, or else our proposal."""
        confirmed = self._confirmed or Reading()
        reports = dict(confirmed.reports)
        for asked in self.clues:
            reports[asked] = self.order(asked)
            if reports[asked] == (asked,) and asked not in confirmed.reports:
                del reports[asked]

        # Leave out a slot that no run has, or that is never used because a better one is there.
        labels: dict[Slot, str] = {}
        for section in itertools.chain.from_iterable(map(self.divide, self._outputs)):
            values = values_in(section)
            used = [self.slot_for(field, values) for field in NUMERIC_FIELDS]
            wanted = set(values if self._confirmed else filter(None, used)) - labels.keys()
            labels |= labels_in(section, wanted)
        numbers = {}
        for field, slots in self._slots.items():
            own = confirmed.numbers.get(field) or [labels.get(slot, "") for slot in slots]
            if kept := [label for label, slot in zip(own, slots, strict=True) if slot in labels]:
                numbers[field.value] = tuple(kept)
        return Reading(reports, numbers, confirmed.accepts)

    @cached_property
    def guesses_the_count(self) -> bool:
        """Return True if we take a number for the count by its values, and not by its label."""
        labels = () if self._confirmed else self.reading.numbers.get(Field.COUNT, ())
        slots = [slot_of(label, self._vocabulary) for label in labels]
        return any(Field.COUNT not in labels_of(slot, self._vocabulary) for slot in slots)

    def order(self, asked: str) -> tuple[str, ...]:
        """Return the heuristic of each report that a command prints."""
        clues = self.clues.get(asked, [])
        is_lone = len(clues) <= 1 and asked != ALL
        if self._confirmed:
            given = self._confirmed.reports.get(asked, (asked,) if is_lone else ())
            if len(given) == (len(clues) or 1):
                return given
        if is_lone:
            return (self._lone_heuristic(asked),)
        # A report that gives no sign of its heuristic is taken for the next one that has no report.
        names = identify(clues)
        spare = (name for name in HEURISTICS if name not in names)
        names = [name or next(spare, None) for name in names]
        return tuple(name if name and name in HEURISTICS else NO_GROUP for name in names)

    def reports(self, output: Output) -> dict[str, Report]:
        """Return the reports in one run's output, by heuristic."""
        sections, names = self.divide(output), self.order(output.asked)
        if len(sections) == 1 and not output.puzzle.cost:
            # A program may see that no search is needed, and answer for all heuristics at once.
            sections *= len(names)
        reports = {}
        for section, name in zip(sections, names, strict=False):
            if name != NO_GROUP:
                report = self._read_report(section)
                reports[name] = replace(report, may_be_shifted=len(sections) < len(names))
        return reports

    def slot_for(self, field: Field, values: Mapping[Slot, int]) -> Slot | None:
        """Return the slot that holds a field in one section. `values` comes from `values_in`."""
        for slot in self._slots[field]:
            if slot in values:
                return slot
        # A special case, such as a failure, may be worded in a way that no usual report has.
        for slot in values:
            if slot not in self._familiar and plain_label(slot, self._vocabulary) is field:
                return slot
        return None

    def _value(self, field: Field, values: Mapping[Slot, int]) -> int | None:
        slot = self.slot_for(field, values)
        return values[slot] if slot else None

    # Learning

    def _gather_series(self, outputs: Mapping[str, list[Output]]) -> dict[str, list[Series]]:
        """Divide each command's outputs, and group their first sections, their second and so on."""
        by_command: dict[str, list[Series]] = {}
        for asked, own in outputs.items():
            divided = [self.divide(output) for output in own]
            by_command[asked] = []
            for at in range(self._dividers[asked].reports):
                series = [sections[at] for sections in divided if at < len(sections)]
                by_command[asked].append(series)
        return by_command

    def divide(self, output: Output) -> list[Section]:
        """Return one section for each of an output's reports."""
        divider = self._dividers.get(output.asked, Divider())
        sections = divider.divide(output) if output.items else []
        for section in sections:
            section.move_words = self._move_words
        return sections

    def _all_series(self) -> list[Series]:
        return list(itertools.chain.from_iterable(self._series.values()))

    def _all_sections(self) -> list[Section]:
        return list(itertools.chain.from_iterable(self._all_series()))

    def _gives_the_cost(self, section: Section) -> bool:
        return self._value(Field.COST, values_in(section)) == section.puzzle.cost

    def _counts(self, series: Series) -> list[tuple[Section, int]]:
        """Return each section that gives a count, with that count."""
        counts = []
        for section in series:
            count = self._value(Field.COUNT, values_in(section))
            if count is not None:
                counts.append((section, count))
        return counts

    def _gather_clues(self, series: Series) -> Clues:
        """Collect what a series' usual heading and its counts say about its heuristic."""
        names = Counter(names_in(self._own_texts(section), self._vocabulary) for section in series)
        described, numbered = names.most_common(1)[0][0] if names else (None, None)
        counts = self._counts(_with_paths(series) or series)
        fits, exactly = heuristics_fitting(counts), heuristics_fitting_exactly(counts)
        return Clues(described, numbered, frozenset(fits), frozenset(exactly))

    def _own_texts(self, section: Section) -> list[Text]:
        """Return the section's lines, without those that every report has, such as a menu's."""
        reports = self._dividers[section.output.asked].reports
        times = Counter(item.quote for item in section.output.items if isinstance(item, Text))
        return [text for text in section.texts if reports == 1 or times[text.quote] < reports]

    # Reading one run

    def _lone_heuristic(self, asked: str) -> str:
        """Return the heuristic of the only report that a command prints.

        That is the one asked for, unless the report names another and also has the same counts as
        when that other is asked for. Then the program has ignored what was asked.
        """
        if asked not in self.clues:
            return asked
        named = self.clues[asked][0].described or self.clues[asked][0].numbered
        if named is None or named == asked or len(self.clues.get(named, ())) != 1:
            return asked
        ours, theirs = self._counts_by_start(asked), self._counts_by_start(named)
        shared = ours.keys() & theirs.keys()
        if len(shared) > 1 and all(ours[start] == theirs[start] for start in shared):
            return named
        return asked

    def _counts_by_start(self, asked: str) -> dict[Board, int]:
        counts = self._counts(self._series[asked][0])
        return {section.puzzle.start: count for section, count in counts}

    def _read_report(self, section: Section) -> Report:
        """Find each part of the report in one section."""
        values, optimum = values_in(section), section.puzzle.cost
        count = self._value(Field.COUNT, values)
        if count is None and optimum is None:
            # A failed search explores every state, so a number that large needs no label.
            count = next((value for value in values.values() if value >= REACHABLE - 1), None)
        report = Report(
            outcome=self._messages.outcome(section),
            start=self._echo(section, "start"),
            goal=self._echo(section, "goal"),
            route=section.path.route if section.path else None,
            cost=self._value(Field.COST, values),
            path_states=self._value(Field.PATH_STATES, values),
            count=count,
            has_unread_remarks=self._messages.has_unread_remarks,
        )
        if optimum is None and self._has_traced_costs(values):
            # The costs in a trace are no claim that the failed search has a cost.
            report = replace(report, cost=None)
        if optimum is not None and optimum < _MIN_COST_TO_LEARN_FROM:
            report = self._correct_near_the_goal(report, section)
        return report

    def _has_traced_costs(self, values: Mapping[Slot, int]) -> bool:
        """Return True if a cost's label comes too often, or its value varies, as in a trace."""
        costs = [n for slot, n in values.items() if Field.COST in labels_of(slot, self._vocabulary)]
        return len(costs) > 2 or len(set(costs)) > 1

    def _echo(self, section: Section, role: str) -> Board | None:
        """Return the board that a report shows as its start or its goal, whichever `role` names."""
        wanted = section.puzzle.start if role == "start" else section.puzzle.goal
        own = find_echo(section.items, section.path, role, wanted, self._vocabulary)
        if own or len(section.items) == len(section.output.items):
            return own
        # The boards may be shown just once, before the first report or after the last.
        echoes = []
        for other in self.divide(section.output):
            echoes.append(find_echo(other.items, other.path, role, wanted, self._vocabulary))
        if any(echoes[1:-1]):
            return None
        return echoes[0] or echoes[-1]

    def _correct_near_the_goal(self, report: Report, section: Section) -> Report:
        """Correct the start, the goal and the path for a puzzle of no moves or one move.

        Its path looks just like its echoes. So we credit the program with the parts that it prints
        for other puzzles.
        """
        start, goal = section.puzzle.start, section.puzzle.goal
        boards = {item for item in section.items if isinstance(item, str)}
        shown = {item for item in section.output.items if isinstance(item, str)}
        if not boards <= {start, goal}:
            return report
        has_steps = boards or any(text.moves for text in section.texts)
        has_path = self._has_paths and (has_steps or start == goal) and report.outcome is not False
        path = (start,) if start == goal else (start, goal)
        return replace(
            report,
            start=start if self._echoes_start and start in shown else None,
            goal=goal if self._echoes_goal and goal in shown else None,
            route=Route(path) if has_path else None,
        )


def _with_paths(sections: Sequence[Section]) -> list[Section]:
    """Return the sections that have a legal path from the start to the goal."""
    return [section for section in sections if section.path and section.path.moves]


# The messages of success and failure


@dataclass(frozen=True)
class _Messages:
    """Knows how a program says that it succeeded or failed. Lines are known by their `_wording`."""

    familiar: frozenset[str]
    """Every line that has come with a solution."""
    success: frozenset[str]
    """The lines that say that the search succeeded."""
    has_unread_remarks: bool
    """True if no line is known to say so, but some line may."""
    vocabulary: Vocabulary

    def outcome(self, section: Section) -> bool | None:
        """Return True if the report claims success, False for failure, and None for neither."""
        cost = section.puzzle.cost
        has_own_message = any(_wording(text) in self.success for text in section.texts)
        # A message of failure may come just once for all the reports.
        texts = texts_in(section.output.items) if cost is None else section.texts
        unusual = [text for text in texts if text.words and _wording(text) not in self.familiar]
        says_failure = any(_says_failure(text, self.vocabulary) for text in unusual)
        says_success = any(_says_success(text, self.vocabulary) for text in unusual)

        if cost is None:
            # Any new line that comes instead of the usual message of success reports failure.
            is_replaced = unusual and not has_own_message and (self.success or not says_success)
            if says_failure or is_replaced:
                return False
            return True if has_own_message or says_success else None
        # A program may have a special message for when the start is already the goal.
        is_special_case = unusual and cost == 0 and not says_failure
        if has_own_message or says_success or is_special_case:
            return True
        has_path = section.path and section.path.moves
        return False if says_failure and not has_path else None


def _learn_messages(
    solved: Sequence[Section], unsolvable: Sequence[Section], vocabulary: Vocabulary
) -> _Messages:
    """Learn the program's message of success, by comparing its solved and unsolvable puzzles.

    We look for English words of success first. If too few reports have those, the message is a line
    that comes with a solution and never without one.
    """
    with_solution: dict[str, Text] = {}
    for section in solved:
        with_solution.update(_by_wording(section.texts))
    without_solution: dict[str, Text] = {}
    for section in unsolvable:
        without_solution.update(_by_wording(texts_in(section.output.items)))
    familiar = frozenset(with_solution)
    failures = [text for key, text in without_solution.items() if key not in familiar]

    success = {key for key, text in with_solution.items() if _says_success(text, vocabulary)}
    # A line such as "File read successfully" also comes with a failure, and is not the message. But
    # if the program has no other word of success or failure, the line may be a false claim.
    admits_failure = any(_says_failure(text, vocabulary) for text in failures)
    if success - without_solution.keys() or admits_failure:
        success -= without_solution.keys()
    # A line that few reports have, such as a check's "True" at the very end, is not the message.
    covered = [section for section in solved if success & _by_wording(section.texts).keys()]
    if success and len(covered) >= len(solved) / 2:
        return _Messages(familiar, frozenset(success), False, vocabulary)

    remarks: Counter[str] = Counter()
    labels: set[str] = set()
    for section in solved:
        remarks.update(_remarks(section))
        labels |= _labels(section)
    failure_words = {word for text in failures for word in text.words.split() if len(word) > 3}
    is_doubtful = False
    for key, text in with_solution.items():
        if remarks[key] < _MOST_REPORTS * len(solved) or (failures and key in without_solution):
            continue
        # A line just before a board is taken for a heading, unless it ends like a sentence or
        # shares a word with the message of failure.
        is_a_sentence = text.quote.endswith(("!", ".")) or failure_words & set(key.split())
        if failures and (key not in labels or is_a_sentence):
            success.add(key)
        elif not unsolvable and not text.quote.endswith(":"):
            is_doubtful = True
    return _Messages(familiar, frozenset(success), is_doubtful and not success, vocabulary)


def _wording(text: Text) -> str:
    """Return the line's shape, but with "Solved: 0" kept apart from "Solved: 1"."""
    return f"{text.shape} 0" if _FLAG_IS_OFF.fullmatch(text.quote) else text.shape


def _by_wording(texts: Sequence[Text]) -> dict[str, Text]:
    return {_wording(text): text for text in texts}


def _says_failure(text: Text, vocabulary: Vocabulary) -> bool:
    """Return True if the line has an English word of failure, or is a flag such as "Solved: 0"."""
    # Phrases such as "without failure" and "with no detour" don't report a failure.
    words = re.sub(r"\b(?:without|with no) \w+", "", text.words)
    return bool(_FLAG_IS_OFF.fullmatch(text.quote)) or vocabulary.says("failure", words)


def _says_success(text: Text, vocabulary: Vocabulary) -> bool:
    """Return True if the line has an English word of success, and none of failure."""
    words = text.words
    if text.numbers and text.numbers[-1].follows_colon:
        last = text.numbers[-1]
        slot = Slot(last.before, last.after, follows_colon=True, from_the_end=0)
        if labels_of(slot, vocabulary) - {Field.COST}:
            # In "States found: 6", the word "found" only labels a number. Drop the label.
            label_length = min(3, len(last.before.split()))
            words = " ".join(words.split()[:-label_length])
    return vocabulary.says("success", words) and not _says_failure(text, vocabulary)


def _remarks(section: Section) -> set[str]:
    """Return the lines that come once, and are neither a labelled number nor a list of moves."""
    times = Counter(text.shape for text in section.texts)
    remarks = set()
    for text in section.texts:
        last = text.numbers[-1] if text.numbers else None
        is_a_statistic = last is not None and (last.follows_colon or not last.after)
        if text.words and times[text.shape] == 1 and not is_a_statistic and len(text.moves) < 2:
            remarks.add(_wording(text))
    return remarks


def _labels(section: Section) -> set[str]:
    """Return the lines that come just before a board, or before a number on a line of its own."""
    labels = set()
    for item, following in itertools.pairwise(section.items):
        if not isinstance(item, Text):
            continue
        # `read_items` copies a label to the start of the number that follows it.
        if isinstance(following, str) or following.quote.startswith(item.quote.rstrip(" :=")):
            labels.add(_wording(item))
    return labels


# Paths in the program's own words


def _learn_move_words(all_series: Sequence[Series]) -> dict[str, str]:
    """Find the program's own four words or letters for the directions, and what each means.

    We try every way of matching them to U, D, L and R, until one spells out legal paths.
    """
    for series in all_series:
        for symbols in _possible_move_words(series):
            for moves in itertools.permutations("UDLR"):
                words = dict(zip(symbols, moves, strict=True))
                if sum(_is_solved_by(words, section) for section in series) >= _MIN_PROOFS:
                    return words
    return {}


def _possible_move_words(series: Series) -> list[list[str]]:
    """Return the sets of four words, or four letters, whose use varies from board to board."""
    counts = []
    for section in series:
        counts.append(Counter(word for text in section.texts for word in text.words.split()))
    costs = [section.puzzle.cost or 0 for section in series]
    varying = set()
    for word in {word for count in counts for word in count}:
        uses = [count[word] for count in counts]
        # A word that comes once in every step, as "move" does, is not a direction.
        beyond_steps = {used - cost for used, cost in zip(uses, costs, strict=True)}
        if len(set(uses)) > 1 and len(beyond_steps) > 1:
            varying.add(word)

    possible = []
    if len(varying) == 4 and max(map(len, varying)) < 10:
        possible.append(sorted(varying))
    letters = set("".join(varying))
    if len(letters) == 4:
        possible.append(sorted(letters))
    return possible


def _is_solved_by(words: dict[str, str], section: Section) -> bool:
    """Return True if the section spells out a solution when its words have these meanings."""
    start, goal = section.puzzle.start, section.puzzle.goal
    routes = (Route(moves=moves) for moves in spelt_moves(section.texts, words))
    return any(replay(route, start, goal).reaches(goal) for route in routes)
