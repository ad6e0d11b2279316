"""Defines the answer key of one 3-digit case, which judges what a program printed.

If an output has states on other lines too, and we can't tell whether those are debugging or more
answers, the marker is asked.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from grader.api import Finding, Judgement, Verdict, Weights, truncate
from grader.assignments.three_digits.judging.comparison import (
    Evidence,
    compare,
    has_right_states,
    quote,
)
from grader.assignments.three_digits.judging.outcomes import Ending, Outcome, Symptom
from grader.assignments.three_digits.judging.output import (
    Answer,
    Kind,
    Line,
    Reading,
    read_output,
    split_lines,
)
from grader.assignments.three_digits.judging.trace import Trace

_MAX_READ_BYTES = 1024 * 1024
# Of a longer output, we read the parts near matches of these patterns.
_ANSWER_PATTERNS = (
    re.compile(rb"\n[0-9]{3}[,\r\n]"),
    re.compile(rb"[0-9]{3}[^\w\n]{1,5}[0-9]{3}"),
    re.compile(rb"solution"),
)
# An output is diagnosed if it is within either of these sizes.
_DIAGNOSED_BYTES = 64 * 1024
_DIAGNOSED_BYTES_PER_EXPANSION = 64
_MAX_LINES_WITH_DEBUGGING = 8
_MAX_UNRELATED_BYTES = 300


@dataclass(frozen=True)
class ThreeDigitsKey:
    trace: Trace
    answers: tuple[Answer, ...]
    """The reference's answer, then any others that the handout allows."""
    ending: Ending
    """How the reference's search ends."""
    symptoms: Mapping[int, Symptom | None] = field(default_factory=dict, compare=False)
    """The outcome of each known mistake that fails this case, by its `Mistake.form`.

    A slip has None, because its outcome is quick to work out again.
    """

    @property
    def outcome(self) -> Outcome:
        return Outcome(*self.answers[0], self.ending)

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        part = truncate(stdout, _MAX_READ_BYTES, _ANSWER_PATTERNS)
        judgement = part.qualify(self._judge_lines(split_lines(part.data), weights))
        if judgement.verdict is Verdict.WRONG and self._is_unrelated(stdout):
            evidence = judgement.evidence or Evidence()
            assert isinstance(evidence, Evidence)
            judgement = replace(judgement, evidence=evidence._replace(unrelated_output=stdout))
        if len(stdout) <= max(_DIAGNOSED_BYTES, _DIAGNOSED_BYTES_PER_EXPANSION * self.trace.limit):
            return judgement
        # Evidence keeps every printed state in memory until all of a submission's cases are judged.
        cleared = judgement.if_cleared and replace(judgement.if_cleared, evidence=None)
        return replace(judgement, evidence=None, if_cleared=cleared)

    def expected_output(self) -> str:
        return "\n".join(self.answers[0].lines()) + "\n"

    def _is_unrelated(self, stdout: bytes) -> bool:
        """Return True if the output is short, and does not even mention the puzzle's start."""
        return len(stdout) <= _MAX_UNRELATED_BYTES and self.trace.start.encode() not in stdout

    def _judge_lines(self, texts: list[str], weights: Weights) -> Judgement:
        if any(texts == answer.lines() for answer in self.answers):
            return Judgement(Verdict.PASS, Fraction(1))
        reading = read_output(texts)
        if self._may_have_answer_among_words(reading):
            return _for_review(reading.mentions, self._judge_among_words(reading, weights))
        judgement = self._best_judgement(reading, weights)
        extras = reading.mentions if judgement.share else self._debugging_lines(reading.answers)
        if not extras:
            return judgement
        extra_ids = {id(line) for line in extras}
        answers = [line for line in reading.answers if id(line) not in extra_ids]
        as_debugging = replace(reading, answers=answers, strays=extras + reading.strays)
        return _for_review(extras, self._best_judgement(as_debugging, weights))

    def _best_judgement(self, reading: Reading, weights: Weights) -> Judgement:
        """Compare the output with each right answer, and return the most favourable result."""
        return max(
            (compare(answer, reading, weights) for answer in self.answers),
            key=lambda judgement: (judgement.verdict is Verdict.FORMAT, judgement.share),
        )

    def _may_have_answer_among_words(self, reading: Reading) -> bool:
        """Return True if an answer line is missing, but a right list occurs within sentences."""
        if len(reading.answers) >= 2:
            return False
        mentioned = ",".join(",".join(line.states) for line in reading.mentions)
        for answer in self.answers:
            for states in (answer.path, answer.expanded):
                if states and ",".join(states) in mentioned:
                    return True
        return False

    def _judge_among_words(self, reading: Reading, weights: Weights) -> Judgement | None:
        """Judge each right list between words as an answer. Return None if that earns nothing."""
        paths = [answer.path for answer in self.answers]
        expansions = [answer.expanded for answer in self.answers]
        lines = list(reading.answers)
        for line in reading.mentions:
            for between_words in re.split(r"[^\W\d_]+", line.text):
                states = tuple(re.findall("[0-9]+", between_words))
                if states and states in paths + expansions:
                    lines.append(Line(line.text, Kind.LIST, states))
        # The path goes first, and the expansions last.
        lines.sort(key=lambda line: ((line.states or None) not in paths, line.states in expansions))
        judgement = self._best_judgement(replace(reading, answers=lines), weights)
        return judgement if judgement.share else None

    def _debugging_lines(self, lines: list[Line]) -> list[Line]:
        """Return the lines around a right answer, but only if all of them look like debugging."""
        if len(lines) > _MAX_LINES_WITH_DEBUGGING:
            return []
        for first in range(len(lines) - 1):
            pair, extras = lines[first : first + 2], lines[:first] + lines[first + 2 :]
            is_right = any(has_right_states(pair, answer) for answer in self.answers)
            if is_right and all(map(self._looks_like_debugging, extras)):
                return extras
        return []

    def _looks_like_debugging(self, line: Line) -> bool:
        """Return True for an echo of the input, or for one number, such as a count of 306."""
        if len(line.states) <= 1:
            return bool(line.states)
        ends, forbidden = {self.trace.start, self.trace.goal}, self.trace.forbidden
        return set(line.states) in (ends, forbidden, ends | forbidden)


def _for_review(lines: list[Line], if_cleared: Judgement | None) -> Judgement:
    message = (
        "It printed states on other lines too. A marker must decide whether those lines are "
        "debugging output or part of the answer."
    )
    finding = Finding("extra-states", message, quote(lines))
    return Judgement(Verdict.REVIEW, Fraction(0), (finding,), if_cleared=if_cleared)
