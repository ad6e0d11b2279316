"""One program's layout, learnt from its runs together, and the reports that it finds in a run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, REACHABLE
from grader.assignments.eight_puzzle.judging.reading import notation
from grader.assignments.eight_puzzle.judging.reading.identity import Clues, identify, names_in
from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.messages import learn_messages
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import find_echo
from grader.assignments.eight_puzzle.judging.reading.report import Field, Report, Route
from grader.assignments.eight_puzzle.judging.reading.sections import Divider, Section, learn_divider
from grader.assignments.eight_puzzle.judging.reading.slots import (
    heuristics_fitting,
    heuristics_fitting_exactly,
    learn_slots,
    values_in,
)
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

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
                self._move_words = self._move_words or notation.learn_move_words(source)
            self._sources = self._gather_sources(by_command)

        sources = [source for own in self._sources.values() for source in own]
        every = [section for source in sources for section in source]
        self._has_paths = bool(self._with_paths())
        self._unread_steps = next(filter(None, map(notation.unread_steps, sources)), ())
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
