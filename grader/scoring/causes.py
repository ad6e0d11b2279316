"""Names the causes of a program's failed cases, and picks practice cases that show them.

What a student will see is settled first, from public and practice cases alone. Only then are the
hidden cases looked at, for the marker.
"""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property

from grader.course.course import Exercise
from grader.model.assignment import EXACT, Diagnosis, Judged, Mistake
from grader.model.cases import NO_ANSWER, UNEXPLAINED, Case, Judgement
from grader.model.findings import Finding, Verdict
from grader.scoring.suspects import Evidence, Explanation, explain
from grader.util.text import excerpt

_PRACTICE_INPUT = "practice-input"

_MAX_RIVALS_SHOWN = 2
_MAX_INPUT_LINES = 20
_MAX_ROUNDS = 4
# How many cases of one group are tried in the first round, to find one that fails or is smaller.
_SEARCH_SIZE = 4
_MAX_SEARCH_ROUNDS = 3
_SEARCH_SIZE_FOR_HANGS = 2
_MAX_TESTS_OF_A_MISTAKE = 4


class Investigation:
    """Finds out why one program lost marks, by trying it on practice cases.

    Call `next_cases` and `add` in turn until there are no more cases, and then `conclude`. Practice
    cases are chosen from nothing that a student may not see, since the choice could give it away.
    """

    def __init__(
        self, judged: Judged, calibration: Judged, exercise: Exercise, lost_hidden: Collection[str]
    ) -> None:
        """Start from the marked runs and the calibration runs.

        `lost_hidden` holds the groups that lost marks on hidden cases. Students are told that much,
        so it may guide the choice of practice cases.
        """
        self.lost_hidden = lost_hidden
        self._exercise, self._diagnosis = exercise, exercise.diagnosis
        self._public = [(case, judgement) for case, judgement in judged if not case.hidden]
        self._calibration = calibration
        self._practice_cases = [
            case for case in exercise.practice if case.group not in exercise.lacks
        ]
        self._failing_groups = set(lost_hidden)
        for case, judgement in (*self._public, *calibration):
            if judgement.has_failed:
                self._failing_groups.add(case.group)
        self._unused = [case for case in self._practice_cases if case.group in self._failing_groups]
        self._round = 0

    def next_cases(self) -> list[Case]:
        """Return the next round of practice cases, or none if there is no more to learn."""
        if not self._unused or self._round == _MAX_ROUNDS:
            return []
        self._round += 1
        order = {case.id: index for index, case in enumerate(self._practice_cases)}
        chooser = _Chooser(self._visible, self._unused, order, self._diagnosis)
        explanations = explain(self._visible)
        for explanation in explanations:
            if not explanation.is_confirmed:
                chooser.take_tests(explanation, explanations)
                chooser.take_controls(explanation)
        for group in sorted(self._failing_groups):
            chooser.explore(group, self._round, explanations)
        self._unused = chooser.unused
        return chooser.chosen

    def add(self, judged: Judged) -> None:
        """Record the judgements of the last round's cases."""
        self._visible.extend(self._as_evidence(judged, self._round))

    def conclude(self, judged: Judged) -> tuple[Judged, Judged]:
        """Return the marked cases with their causes, and the practice cases worth showing."""
        diagnosis, visible = self._diagnosis, self._visible
        if not self._practice_cases:
            # A mistake is then guessed from the first case that it fits, and must predict the rest.
            visible = [seen._replace(round=index) for index, seen in enumerate(visible)]
        explanations = explain(visible)
        certain = {found.suspect.mistake.code for found in explanations if found.is_certain}
        named = _name_causes(visible, 0, explanations, diagnosis, lambda found: found.is_certain)

        hidden = [(case, judgement) for case, judgement in judged if case.hidden]
        everything = [*visible, *self._as_evidence(hidden, 0)]
        has_hidden_failure = any(judgement.has_failed for _, judgement in hidden)
        named_hidden = _name_causes(
            everything,
            len(visible),
            explain(everything) if has_hidden_failure else [],
            diagnosis,
            lambda found: found.is_certain and found.suspect.mistake.code in certain,
        )

        # Put the public and hidden cases back in their original order.
        next_public, next_hidden = iter(named), iter(named_hidden)
        marked = [(case, next(next_hidden if case.hidden else next_public)) for case, _ in judged]
        shown = list(zip((seen.case for seen in visible), named, strict=True))
        count = len(self._public)
        return marked, _choose_examples(
            shown[:count], shown[count:], self.lost_hidden, self._exercise
        )

    @cached_property
    def _visible(self) -> list[Evidence]:
        """Return the evidence that a student may see. It is slow, so is gathered on first use."""
        return self._as_evidence([*self._public, *self._calibration], 0)

    def _as_evidence(self, judged: Judged, round: int) -> list[Evidence]:
        evidence = []
        for case, judgement in judged:
            predicted = self._diagnosis.predictions(case) if judgement.has_failed else ()
            is_evidence = judgement.has_failed or judgement.verdict.has_right_logic
            fits = self._diagnosis.fits(case, judgement, self._public) if is_evidence else {}
            evidence.append(Evidence(case, judgement, fits, predicted, round))
        return evidence


class _Chooser:
    """Chooses the practice cases for one round, and moves them from `unused` to `chosen`."""

    def __init__(
        self,
        evidence: list[Evidence],
        unused: list[Case],
        order: dict[str, int],
        diagnosis: Diagnosis,
    ) -> None:
        self._order = order
        self._shortest_limit = min((case.time_limit or 0 for case in unused), default=0)
        self.chosen: list[Case] = []
        self.unused = list(unused)
        self._evidence, self._predictions = evidence, diagnosis.predictions

    def take_tests(self, explanation: Explanation, explanations: list[Explanation]) -> None:
        """Take cases that can confirm a suspect, and can tell it from its rivals.

        Cases in which no other suspect would show are preferred.
        """
        suspect = explanation.suspect
        mistake, rivals = suspect.mistake, set(explanation.rivals)
        others = [other.suspect.mistake for other in explanations if other is not explanation]
        groups = {self._evidence[index].case.group for index in explanation.runs}
        candidates = []
        for case in self.unused:
            is_fair = case.only_tests in ("", mistake.code)
            if case.group in groups and is_fair and mistake in self._predictions(case):
                candidates.append(case)
        times_taken: Counter[str] = Counter()
        # An input of a new size is less likely to share some other trait that triggers the bug.
        sizes = {self._evidence[index].case.input_size for index in suspect.exact}

        def usefulness(case: Case) -> tuple[int, ...]:
            predictions = self._predictions(case)
            told_apart = len(self._rivals_told_apart(case, mistake, rivals))
            others_shown = sum(other in predictions for other in others)
            is_new = case.input_size not in sizes
            return (
                bool(case.only_tests),
                told_apart,
                self._is_quick(case),
                -others_shown,
                is_new,
                -times_taken[case.group],
            )

        needed = suspect.confirmations_needed
        for taken in range(min(_MAX_TESTS_OF_A_MISTAKE, len(candidates))):
            best = max(candidates, key=usefulness)
            told_apart = self._rivals_told_apart(best, mistake, rivals)
            if taken >= needed and not told_apart:
                break
            rivals -= told_apart
            times_taken[best.group] += 1
            sizes.add(best.input_size)
            candidates = [case for case in candidates if case is not best]
            self._take(best)

    def take_controls(self, explanation: Explanation) -> None:
        """Take a case in which the suspect would not show, if all its runs gave no answer.

        A program that never answers would fit such a mistake too, so we need to see it answer.
        """
        runs = [self._evidence[index] for index in explanation.runs]
        if not all(seen.gave_no_answer for seen in runs):
            return
        mistake = explanation.suspect.mistake
        for group in sorted({seen.case.group for seen in runs}):
            tried = [seen.case for seen in self._evidence if seen.case.group == group]
            if not all(mistake in self._predictions(case) for case in tried):
                continue
            for case in self._available(group):
                if mistake not in self._predictions(case):
                    self._take(case)
                    break

    def explore(self, group: str, round: int, explanations: list[Explanation]) -> None:
        """Look for a failure if the group has shown none, or a smaller one if it is unexplained."""
        failed = {
            index
            for index, seen in enumerate(self._evidence)
            if seen.case.group == group and seen.has_failed
        }
        if not failed:
            if round <= _MAX_SEARCH_ROUNDS:
                self._take_most_revealing(group, round * _SEARCH_SIZE, quick_only=round == 1)
            return
        unexplained = failed.difference(*(explanation.runs for explanation in explanations))
        if unexplained and round <= _MAX_SEARCH_ROUNDS:
            self._take_simpler(group, [self._evidence[index] for index in unexplained])
        if round == 1 and not any(case.group == group for case in self.chosen):
            self._take_most_revealing(group, 1, quick_only=True)

    def _take_simpler(self, group: str, failures: list[Evidence]) -> None:
        """Take the simplest cases that are simpler than every practice case in `failures`."""
        first = min(self._order.get(seen.case.id, len(self._order)) for seen in failures)
        simpler = [case for case in self._available(group) if self._order[case.id] < first]
        # A program that hangs would use up the whole limit of each.
        hangs = any(seen.judgement.verdict is Verdict.TIMEOUT for seen in failures)
        for case in simpler[: _SEARCH_SIZE_FOR_HANGS if hangs else _SEARCH_SIZE]:
            self._take(case)

    def _take_most_revealing(self, group: str, count: int, *, quick_only: bool) -> None:
        """Take the cases that test the most mistakes which no run has confirmed or ruled out."""
        settled: set[Mistake] = set()
        for seen in self._evidence:
            if seen.case.group == group:
                for mistake, fit in seen.fits.items():
                    is_partial_fit = 0 < fit < EXACT
                    if not is_partial_fit:
                        settled.add(mistake)
        for case in self.chosen:
            if case.group == group:
                settled.update(self._predictions(case))
        for _ in range(count):
            candidates = [c for c in self._available(group) if self._is_quick(c) or not quick_only]
            if candidates:
                best = max(candidates, key=lambda c: len(self._predictions(c).keys() - settled))
                settled.update(self._predictions(best))
                self._take(best)

    def _rivals_told_apart(
        self, case: Case, mistake: Mistake, rivals: set[Mistake]
    ) -> set[Mistake]:
        """Return the rivals that would print something other than `mistake` does on this case."""
        predictions = self._predictions(case)
        different = set()
        for rival in rivals:
            if rival not in predictions or predictions[rival] != predictions[mistake]:
                different.add(rival)
        return different

    def _is_quick(self, case: Case) -> bool:
        return case.time_limit == self._shortest_limit

    def _available(self, group: str) -> list[Case]:
        """Return a group's unused cases, except those that test for only one mistake."""
        return [case for case in self.unused if case.group == group and not case.only_tests]

    def _take(self, case: Case) -> None:
        self.chosen.append(case)
        self.unused = [other for other in self.unused if other is not case]


def _name_causes(
    evidence: Sequence[Evidence],
    first: int,
    explanations: list[Explanation],
    diagnosis: Diagnosis,
    is_certain: Callable[[Explanation], bool],
) -> list[Judgement]:
    """Return the judgements of `evidence[first:]`, each with its cause filled in."""
    by_run = {}
    for found in explanations:
        for index in found.runs:
            if index >= first:
                by_run[index - first] = found
    mistakes = {index: found.suspect.mistake for index, found in by_run.items()}
    judgements = diagnosis.describe([(e.case, e.judgement) for e in evidence[first:]], mistakes)
    for index, mistake in mistakes.items():
        found = by_run[index]
        judgements[index] = _with_mistake(
            judgements[index], mistake, found.rivals, is_certain(found)
        )
    return judgements


def _with_mistake(
    judgement: Judgement, mistake: Mistake, rivals: Sequence[Mistake], is_certain: bool
) -> Judgement:
    """Make `mistake` the judgement's cause, and add a note for each rival that also fits."""
    seen = judgement.cause
    if not (mistake.code or is_certain):
        return judgement
    fact = seen.fact
    cause = replace(
        seen,
        code=mistake.code or seen.code,
        message=f"{fact} {mistake.advice}".strip(),
        advice=mistake.advice,
        tentative=not is_certain,
    )
    others = {rival.code: rival.advice for rival in rivals if rival.code}
    notes = [Finding(code, f"This fits too: {advice}") for code, advice in others.items()]
    judgement = judgement.with_cause(cause)
    return replace(judgement, findings=(*judgement.findings, *notes[:_MAX_RIVALS_SHOWN]))


def _choose_examples(
    public: Judged, practice: Judged, lost_hidden: Collection[str], exercise: Exercise
) -> list[tuple[Case, Judgement]]:
    """Return the failed practice cases to show the student.

    Choose the simplest case for each cause, unless a public case already shows that cause for
    certain. A group that lost marks but fails no public case gets an example of its own.
    """
    failed = [(case, judgement) for case, judgement in public if _is_a_failure(judgement)]
    groups = {case.group for case, _ in failed}
    lost = {*groups, *lost_hidden}
    # A smaller case adds little to a public one whose cause is certain.
    already_shown = {
        _code_and_verdict(judgement) for _, judgement in failed if _has_certain_cause(judgement)
    }
    codes = {own.cause.code for _, own in failed}
    named = {case.group for case, own in failed if own.cause.code != UNEXPLAINED}
    order = {case.id: index for index, case in enumerate(exercise.practice)}
    examples = []
    for case, judgement in sorted(practice, key=lambda run: order.get(run[0].id, 0)):
        if case.group not in lost or case.only_tests or not _is_a_failure(judgement):
            continue
        # If the group already has a named cause, a new uncertain one is probably its symptom.
        if case.group in named and judgement.cause.tentative and judgement.cause.code not in codes:
            continue
        if _code_and_verdict(judgement) not in already_shown or case.group not in groups:
            already_shown.add(_code_and_verdict(judgement))
            groups.add(case.group)
            findings = (*judgement.findings, *_input_notes(case))
            examples.append((case, replace(judgement, findings=findings)))
    return examples


def _is_a_failure(judgement: Judgement) -> bool:
    return judgement.has_failed or judgement.verdict is Verdict.FORMAT


def _has_certain_cause(judgement: Judgement) -> bool:
    cause = judgement.cause
    is_named = cause.code not in (UNEXPLAINED, NO_ANSWER) and not cause.tentative
    return is_named and judgement.verdict in (Verdict.FORMAT, Verdict.WRONG)


def _code_and_verdict(judgement: Judgement) -> tuple[str, Verdict]:
    return judgement.cause.code, judgement.verdict


def _input_notes(case: Case) -> list[Finding]:
    """Return a note that quotes a practice case's input, since the student has no file of it."""
    lines = [f"arguments: {shlex.join(case.arguments)}"] if case.arguments else []
    for name, text in case.input_texts.items():
        lines.append(f"{name}:")
        input_lines = text.expandtabs().splitlines()
        for line in input_lines[:_MAX_INPUT_LINES]:
            lines.append(f"  {excerpt(line, 200)}")
        if len(input_lines) > _MAX_INPUT_LINES:
            lines.append("  …")
    return [Finding(_PRACTICE_INPUT, "This practice case is not marked. Its input:", tuple(lines))]
