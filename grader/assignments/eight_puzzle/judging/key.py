"""The entry points for judging: the answer key of one case, and `JudgeTogether`.

Judging has two steps. First `EightPuzzleKey.judge` reads each output alone, and gives a provisional
judgement. Then `JudgeTogether` learns the program's habits from its runs, and judges every output
again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from grader.api import (
    Case,
    Excerpt,
    Finding,
    Judgement,
    Reading,
    Verdict,
    Weights,
    question_for_the_assignment,
)
from grader.assignments.eight_puzzle.judging.boards import ALL, side_by_side
from grader.assignments.eight_puzzle.judging.checks import (
    H4_OVERESTIMATES,
    H4_SHOWS_NOTHING,
    Claims,
    Examination,
)
from grader.assignments.eight_puzzle.judging.counting import learn_counting
from grader.assignments.eight_puzzle.judging.judge import judge_run
from grader.assignments.eight_puzzle.judging.parts import Report
from grader.assignments.eight_puzzle.judging.puzzle import Convention, Puzzle, describe_range
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.output import Output, read_output
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

PATH_IS_SUCCESS = "path-is-success"

_PATH_QUESTION = question_for_the_assignment(
    "Some programs print a path, but no message of success. Does the path count as one?",
    Finding(PATH_IS_SUCCESS, "It prints a path to the goal, and no message of success."),
    if_passed="A path counts as a message of success",
    if_failed="The report must say that it succeeded",
)
_OWN_LAYOUT = Finding(
    "own-layout", "It has a layout of its own, so we need the program's other runs to read it."
)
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
        """Judge one output alone, and keep it as evidence for `JudgeTogether` to judge again."""
        output = read_output(stdout, self.puzzle, self.strategy, self.vocabulary)
        if output.published is None and (output.items or output.table):
            return Judgement(Verdict.REVIEW, Fraction(0), (_OWN_LAYOUT,), evidence=output)
        exams = {}
        for name, report in (output.published or {}).items():
            exams[name] = Examination(self.puzzle, name, report, learn_counting([]))
        judgement = _allowing_for_length(judge_run(output, exams, weights, ()), output)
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
                number = describe_range(span)
                lines.append(f"States explored with {name}: {number}, if expansions are counted.")
        return "\n".join(lines) + "\n"


def key_of(case: Case) -> EightPuzzleKey:
    assert isinstance(case.key, EightPuzzleKey)
    return case.key


@dataclass(frozen=True)
class JudgeTogether:
    """Judges all of a program's runs again, using what they show of its layout and counting.

    We learn nothing from hidden cases, so that a public result can't give anything away about them.
    """

    path_is_success: bool | None = None
    """Whether a path counts as a message of success, or None if the marker has not decided."""

    def __call__(
        self, judged: Sequence[tuple[Case, Judgement]], weights: Weights
    ) -> list[Judgement]:
        habits = Habits.of(judged)
        final = []
        for _, judgement in judged:
            if isinstance(output := judgement.evidence, Output):
                judgement = habits.judge(output, weights, self.path_is_success)
            final.append(judgement)
        return final


class Habits:
    """One program's layout and way of counting, learnt from its public and practice runs."""

    @classmethod
    def of(cls, judged: Sequence[tuple[Case, Judgement]]) -> "Habits":
        public = []
        for case, judgement in judged:
            if isinstance(judgement.evidence, Output) and not case.hidden:
                public.append(judgement.evidence)
        return cls(public, judged[0][0].reading if judged else None)

    def __init__(self, outputs: Sequence[Output], confirmed: Reading | None = None) -> None:
        self._outputs, self._confirmed = outputs, confirmed
        self._reports: dict[Output, dict[str, Report]] = {}
        # A program that always runs every heuristic prints the same search in several runs. The
        # dictionary keeps only one copy of each.
        searches = {}
        for output in outputs:
            for name, report in self.reports(output).items():
                if not report.may_be_shifted:
                    search = Claims(output.puzzle, name, report).search
                    searches[name, output.puzzle.start, output.puzzle.goal, report.count] = search
        self._counting = learn_counting(list(searches.values()))

    def judge(self, output: Output, weights: Weights, path_is_success: bool | None) -> Judgement:
        """Return the final judgement on one output, with any question for the whole assignment."""
        if output.items and not self.responds:
            judgement = Judgement(Verdict.WRONG, Fraction(0), (_NO_RESPONSE,), complete=False)
            return _allowing_for_length(judgement, output)
        reports = self.reports(output)
        judgement = self._judge_reports(output, weights, path_is_success)
        says_nothing = any(report.outcome is None for report in reports.values())
        if path_is_success is None and says_nothing:
            allowed = self._judge_reports(output, weights, path_is_success=True)
            if _possible_shares(allowed) != _possible_shares(judgement):
                judgement = replace(judgement, questions=(_PATH_QUESTION,), if_allowed=allowed)
        if self._h4_evidence and "h4" in reports and judgement.verdict is Verdict.PASS:
            judgement = _with_evidence(judgement, self._h4_evidence)
        return judgement

    def examine(self, output: Output, path_is_success: bool | None) -> dict[str, Examination]:
        """Return each of an output's reports with the verdicts on its parts, by heuristic."""
        accepts = None if output.published else self.layout.reading.accepts
        exams = {}
        for name, report in self.reports(output).items():
            exams[name] = Examination(
                output.puzzle, name, report, self._counting, path_is_success, accepts
            )
        return exams

    def _judge_reports(
        self, output: Output, weights: Weights, path_is_success: bool | None
    ) -> Judgement:
        is_own_layout = output.published is None and (output.items or output.table)
        exams = self.examine(output, path_is_success) if output.items else {}
        accepts = self._confirmed.accepts if self._confirmed else ()
        judgement = _allowing_for_length(judge_run(output, exams, weights, accepts), output)
        if not is_own_layout:
            return judgement
        # Some ways of counting allow such a wide range that another number, such as the size of the
        # queue, can pass for the count.
        is_loose = any(finding.code in list(Convention) for finding in judgement.findings)
        is_a_guess = is_loose and self.layout.guesses_the_count
        return replace(judgement, reading=self.layout.reading, rests_on_a_guess=is_a_guess)

    @cached_property
    def _h4_evidence(self) -> Finding | None:
        """Return a note if h4 missed the shortest path on a practice or public board."""
        for output in self._outputs:
            if (report := self.reports(output).get("h4")) and not report.may_be_shifted:
                claims = Claims(output.puzzle, "h4", report)
                if claims.proven_moves not in (None, output.puzzle.cost):
                    message = (
                        f"From {output.puzzle.start}, h4 found a path of {claims.proven_moves} "
                        f"moves, and the shortest has {output.puzzle.cost}. That is good evidence "
                        "that h4 overestimates."
                    )
                    return Finding(H4_OVERESTIMATES, message)
        return None

    def reports(self, output: Output) -> dict[str, Report]:
        """Return the reports in one output, by heuristic."""
        if output not in self._reports:
            self._reports[output] = output.published or self.layout.reports(output)
        return self._reports[output]

    @cached_property
    def layout(self) -> Layout:
        """Learn the program's layout. This is put off until needed, as it often never is."""
        vocabulary = self._outputs[0].vocabulary if self._outputs else Vocabulary()
        return Layout(self._outputs, vocabulary, self._confirmed)

    @cached_property
    def responds(self) -> bool:
        """Return True if what the program prints depends on the board that it is given."""
        echoed = set()
        for output in self._outputs:
            for report in (output.published or {}).values():
                if report.start == output.puzzle.start:
                    echoed.add(report.start)
        return len(echoed) > 1 or self.layout.responds


def _possible_shares(judgement: Judgement) -> tuple[Fraction, Fraction]:
    """Return the share that a judgement earns if the marker fails it, and if they pass it."""
    return judgement.share, (judgement.if_cleared or judgement).share


def _with_evidence(judgement: Judgement, evidence: Finding) -> Judgement:
    """Put evidence from another board in place of a note that h4 showed nothing on this one."""
    findings = [evidence if own.code == H4_SHOWS_NOTHING else own for own in judgement.findings]
    return replace(judgement, findings=tuple(findings))


def _allowing_for_length(judgement: Judgement, output: Output) -> Judgement:
    """Ask the marker about a wrong output, if it was too long for us to read all of it."""
    return Excerpt(b"", output.is_partial).qualify(judgement)
