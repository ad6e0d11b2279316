"""Compares what a program printed with the right answers."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from grader.api import Finding, Judgement, Verdict, Weights, counted
from grader.assignments.three_digits.judging.difference import describe_difference, first_difference
from grader.assignments.three_digits.judging.output import (
    FAILURE,
    Kind,
    Line,
    Reading,
    States,
    judge_bounded,
    read_output,
    split_lines,
)
from grader.assignments.three_digits.judging.presentation import format_faults, quote
from grader.assignments.three_digits.judging.trace import Trace

_TWO_LINES = "Print two lines: the path or the failure line, and then the expansions."
_MAX_LINES = 8
_ALL, _NOTHING = Fraction(1), Fraction(0)
_LINE_BREAKS = Finding(
    "line-breaks", "Print the path on the first line and the expansions on the second, and no more."
)


class Answer(NamedTuple):
    path: States | None
    expanded: States

    def lines(self) -> list[str]:
        first = ",".join(self.path) if self.path else FAILURE
        return [first, ",".join(self.expanded)] if self.expanded else [first]


class Symptom(NamedTuple):
    """What a known mistake prints."""

    mistake: int
    code: str
    path: str
    expanded: str
    differs_at: int
    is_whole: bool
    """Otherwise only the start of `expanded` is known."""

    def matches(self, path: str, expanded: str) -> bool:
        if self.is_whole:
            return (self.path, self.expanded) == (path, expanded)
        return expanded.startswith(self.expanded)


class Evidence(NamedTuple):
    """What a wrong answer printed. Without a path, `path` is empty."""

    key: "ThreeDigitsKey"
    path: States
    expanded: States
    differs_at: int


@dataclass(frozen=True)
class ThreeDigitsKey:
    trace: Trace
    answers: tuple[Answer, ...]
    """The reference's answer comes first. Any other is a reading that the handout allows."""
    symptoms: tuple[Symptom, ...] = field(compare=False)

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        return judge_bounded(stdout, lambda part: self._judge(split_lines(part), weights))

    def _judge(self, texts: list[str], weights: Weights) -> Judgement:
        if any(texts == answer.lines() for answer in self.answers):
            return Judgement(Verdict.PASS, _ALL)
        reading = read_output(texts)
        if reading.mentions and self._is_mentioned(reading):
            return _doubted(reading.mentions, self._among_words(reading, weights))
        judgement = self._best(reading, weights)
        if judgement.share:
            extras = reading.mentions
        else:
            extras = self._debugging_around_the_answer(reading.answers)
        if not extras:
            return judgement
        answers = [line for line in reading.answers if all(line is not e for e in extras)]
        as_debugging = replace(reading, answers=answers, strays=extras + reading.strays)
        return _doubted(extras, self._best(as_debugging, weights))

    def _best(self, reading: Reading, weights: Weights) -> Judgement:
        return max(
            (_compare(self, answer, reading, weights) for answer in self.answers),
            key=lambda judgement: (judgement.verdict is Verdict.FORMAT, judgement.share),
        )

    def _is_mentioned(self, reading: Reading) -> bool:
        """Whether a right line may be there, among words that we could not read past."""
        mentioned = ",".join(state for line in reading.mentions for state in line.states)
        wanted = [states for answer in self.answers for states in answer if states]
        return len(reading.answers) < 2 and any(",".join(s) in mentioned for s in wanted)

    def _among_words(self, reading: Reading, weights: Weights) -> Judgement | None:
        """What it earns if each right list that stands between words is taken for an answer."""
        paths = [answer.path for answer in self.answers]
        expansions = [answer.expanded for answer in self.answers]
        lines = list(reading.answers)
        for line in reading.mentions:
            for between_words in re.split(r"[^\W\d_]+", line.text):
                states = tuple(re.findall("[0-9]+", between_words))
                if states and states in paths + expansions:
                    lines.append(Line(line.text, Kind.LIST, states))
        lines.sort(key=lambda line: ((line.states or None) not in paths, line.states in expansions))
        judgement = self._best(replace(reading, answers=lines), weights)
        return judgement if judgement.share else None

    def _debugging_around_the_answer(self, lines: list[Line]) -> list[Line]:
        """An echo of the input is no rival answer, and a count such as 306 looks like a state."""
        ends, forbidden = {self.trace.start, self.trace.goal}, self.trace.forbidden
        echoes = (ends, forbidden, ends | forbidden)
        for first in range(len(lines) - 1 if len(lines) <= _MAX_LINES else 0):
            extras = lines[:first] + lines[first + 2 :]
            if any(_spell_out(lines[first : first + 2], answer) for answer in self.answers) and all(
                len(line.states) == 1 or (line.states and set(line.states) in echoes)
                for line in extras
            ):
                return extras
        return []


def _compare(key: ThreeDigitsKey, answer: Answer, reading: Reading, weights: Weights) -> Judgement:
    lines = reading.answers
    if _spell_out(lines, answer):
        slips = format_faults(lines, reading.strays) or (_LINE_BREAKS,)
        return Judgement(Verdict.FORMAT, _ALL, slips, misformatted=True)
    if len(lines) > 2:
        message = f"It printed {len(lines):,} lines that could be answers."
        return _nothing("several-answers", message, *quote(lines))
    if len(lines) == 2 and _are_swapped(answer, *lines):
        return _nothing("lines-swapped", "The two lines are swapped.")
    if not lines:
        printed = reading.strays + reading.mentions
        message = "It printed no path and no expansions." if printed else "It printed nothing."
        return replace(_nothing("no-answer", message, *quote(printed)), complete=False)

    first, second = _assign(answer, reading)
    expansions_right = (second.states if second else ()) == answer.expanded
    path_right = first is not None and first.states == (answer.path or ())
    # Giving up is the right first line of many cases, so by itself it proves nothing.
    path_earns = path_right and bool(answer.path)
    earned = weights["path"] * path_earns + weights["expansions"] * expansions_right
    findings = [] if expansions_right else [_expansions_finding(answer, second)]
    findings += [] if path_right else [_path_finding(answer, first)]
    credited = [
        line for line, right in ((first, path_earns), (second, expansions_right)) if line and right
    ]
    slips = format_faults(credited, reading.strays) if earned else ()
    evidence = None
    if second and (first or not expansions_right):
        differs_at = first_difference(key.answers[0].expanded, second.states)
        evidence = Evidence(key, first.states if first else (), second.states, differs_at)
    return Judgement(
        Verdict.WRONG,
        earned / sum(weights.values()),
        (*findings, *slips),
        misformatted=bool(slips),
        complete=len(lines) == 2,
        evidence=evidence,
    )


def _spell_out(lines: list[Line], answer: Answer) -> bool:
    """Whether the lines are the whole answer. A line break too can be a wrong or lost separator."""
    first, second = answer.path or (FAILURE,), answer.expanded
    given = [line.states or (FAILURE,) for line in lines]
    if len(given) == 2:
        return given == [first, second]
    return tuple(state for states in given for state in states) == first + second


def _are_swapped(answer: Answer, first: Line, second: Line) -> bool:
    return not second.states or (first.states, second.states) == (answer.expanded, answer.path)


def _assign(answer: Answer, reading: Reading) -> tuple[Line | None, Line | None]:
    """Which line is the path, and which the expansions."""
    if len(reading.answers) == 2:
        return reading.answers[0], reading.answers[1]
    (line,) = reading.answers
    fits_only_second = line.states == answer.expanded != answer.path
    return (
        (None, line) if line.states and (reading.starts_blank or fits_only_second) else (line, None)
    )


def _path_finding(answer: Answer, line: Line | None) -> Finding:
    if line is None:
        return Finding("missing-path", f"The first line, the path or “{FAILURE}”, is missing.")
    if answer.path is None:
        return Finding("wrong-path", f"It prints a path, but the first line should be “{FAILURE}”")
    if not line.states:
        moves = counted(len(answer.path) - 1, "move")
        return Finding("wrong-path", f"It reports failure, but the search finds a path of {moves}.")
    return replace(describe_difference("path state", answer.path, line.states), code="wrong-path")


def _expansions_finding(answer: Answer, line: Line | None) -> Finding:
    if line is None:
        message = "The second line, the expanded states, is missing. Every search needs it."
        return Finding("missing-expansions", message, advice=message)
    return describe_difference("expansion", answer.expanded, line.states)


def _doubted(lines: list[Line], if_cleared: Judgement | None) -> Judgement:
    message = "Other lines hold states too. A person must say if they are debugging or answers."
    finding = Finding("extra-states", message, quote(lines))
    return Judgement(Verdict.REVIEW, _NOTHING, (finding,), if_cleared=if_cleared)


def _nothing(code: str, message: str, *detail: str) -> Judgement:
    advice = _TWO_LINES
    message = f"{message} {advice}"
    return Judgement(Verdict.WRONG, _NOTHING, (Finding(code, message, detail, advice),))
