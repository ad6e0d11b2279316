"""The entry points for judging: the answer key of one case, and `judge_together`.

Judging has two steps. First `EightPuzzleKey.judge` reads each output alone, and gives a provisional
judgement. Then `judge_together` learns the program's habits from its runs, and judges every output
again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from grader.api import Case, Excerpt, Finding, Judgement, Verdict, Weights
from grader.assignments.eight_puzzle.judging.boards import ALL, side_by_side
from grader.assignments.eight_puzzle.judging.checks import Claims, Examination
from grader.assignments.eight_puzzle.judging.counting import Counting, learn_counting
from grader.assignments.eight_puzzle.judging.judge import judge_run
from grader.assignments.eight_puzzle.judging.parts import Report
from grader.assignments.eight_puzzle.judging.puzzle import Convention, Puzzle
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.output import Output, read_output
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

_OWN_LAYOUT = Finding("own-layout", "It can be read only together with the program's other runs.")
_NO_RESPONSE_ADVICE = "Read both boards from the input file, and print the report on stdout."
_NO_RESPONSE = Finding(
    "no-response",
    f"What it prints does not depend on the board that it is given. {_NO_RESPONSE_ADVICE}",
    advice=_NO_RESPONSE_ADVICE,
)


@dataclass(frozen=True)
class EightPuzzleKey:
    """The answer key of one case."""

    puzzle: Puzzle
    strategy: str
    """The heuristic that the case asks for, or `all`."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary, compare=False)

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        """Judge one output alone, and keep it as evidence for `judge_together` to judge again."""
        output = read_output(stdout, self.puzzle, self.strategy, self.vocabulary)
        if output.published is None and (output.items or output.table):
            return Judgement(Verdict.REVIEW, Fraction(0), (_OWN_LAYOUT,), evidence=output)
        judgement = _judge_reports(output, output.published or {}, learn_counting([]), weights)
        return replace(judgement, evidence=output)

    def expected_output(self) -> str:
        """Describe what a report must hold, since many different paths and counts are right."""
        puzzle = self.puzzle
        lines = list(side_by_side({"Start": puzzle.start, "Goal": puzzle.goal}))
        if puzzle.cost is None:
            lines.append("Failure: the goal can't be reached.")
        else:
            lines.append(f"Success, with any path to the goal that costs {puzzle.cost}.")
        for name, counts in puzzle.counts.items():
            span = counts.right.get(Convention.EXPANDED)
            if span and self.strategy in (name, ALL):
                number = f"{span[0]:,} to {span[-1]:,}" if len(span) > 1 else f"{span[0]:,}"
                lines.append(f"States explored with {name}: {number}, if expansions are counted.")
        return "\n".join(lines) + "\n"


def judge_together(judged: Sequence[tuple[Case, Judgement]], weights: Weights) -> list[Judgement]:
    """Judge all of a program's runs again, using what they show of its layout and counting.

    We learn nothing from hidden cases, so that a public result can't give anything away about them.
    """
    public = []
    for case, judgement in judged:
        if isinstance(judgement.evidence, Output) and not case.hidden:
            public.append(judgement.evidence)
    habits = Habits(public)

    final = []
    for _, provisional in judged:
        if isinstance(provisional.evidence, Output):
            final.append(habits.judge(provisional.evidence, weights))
        else:
            final.append(provisional)
    return final


class Habits:
    """One program's layout and way of counting, learnt from its public and practice runs."""

    def __init__(self, outputs: Sequence[Output]) -> None:
        self._outputs = outputs
        self._reports: dict[Output, dict[str, Report]] = {}
        # A program that always runs every heuristic prints the same search in several runs. The
        # dictionary keeps only one copy of each.
        searches = {}
        for output in outputs:
            for name, report in self.reports(output).items():
                if not report.assumed:
                    search = Claims(output.puzzle, name, report).search
                    searches[name, output.puzzle.start, output.puzzle.goal, report.count] = search
        self._counting = learn_counting(list(searches.values()))

    def judge(self, output: Output, weights: Weights) -> Judgement:
        """Return the final judgement on one output."""
        if output.items and not self.responds:
            judgement = Judgement(Verdict.WRONG, Fraction(0), (_NO_RESPONSE,), complete=False)
            return Excerpt(b"", output.is_partial).qualify(judgement)
        return _judge_reports(output, self.reports(output), self._counting, weights)

    def reports(self, output: Output) -> dict[str, Report]:
        """Return the reports in one output, by heuristic."""
        if output not in self._reports:
            self._reports[output] = output.published or self.layout.reports(output)
        return self._reports[output]

    @cached_property
    def layout(self) -> Layout:
        """Learn the program's layout. This is put off until needed, as it often never is."""
        vocabulary = self._outputs[0].vocabulary if self._outputs else Vocabulary()
        return Layout(self._outputs, vocabulary)

    @cached_property
    def responds(self) -> bool:
        """Return True if what the program prints depends on the board that it is given."""
        echoed = set()
        for output in self._outputs:
            for report in (output.published or {}).values():
                if report.start == output.puzzle.start:
                    echoed.add(report.start)
        return len(echoed) > 1 or self.layout.responds


def _judge_reports(
    output: Output, reports: dict[str, Report], counting: Counting, weights: Weights
) -> Judgement:
    """Check and score an output's reports, allowing for an output too long to read whole."""
    exams = {
        name: Examination(output.puzzle, name, report, counting) for name, report in reports.items()
    }
    return Excerpt(b"", output.is_partial).qualify(judge_run(output, exams, weights))
