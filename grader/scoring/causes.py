"""Names the causes of a program's failed cases, and picks practice cases that show them.

What a student will see is settled first, from public and practice cases alone. Only then are the
hidden cases looked at, for the marker.
"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from grader.course.course import Exercise
from grader.model.assignment import EXACT, Diagnosis, Judged, Mistake
from grader.model.cases import NO_ANSWER, UNEXPLAINED, Case, Judgement
from grader.model.findings import Finding, Verdict
from grader.scoring.suspects import (
    Study,
    choose_among_equals,
    gave_no_answer,
    manner_of,
    with_mistake,
    without,
)
from grader.util.text import excerpt

_PRACTICE_INPUT = "practice-input"

_MAX_RIVALS_SHOWN = 2
_MAX_INPUT_LINES = 20
_MAX_ROUNDS = 6
# Only the first rounds look for new failures. The later ones test what those suggested.
_MAX_SEARCH_ROUNDS = 3
# How many cases of one group are tried in the first round, to find one that fails or is smaller.
_SEARCH_SIZE = 4
_SEARCH_SIZE_FOR_HANGS = 2
_CONFIRMATIONS = 2
_MAX_TESTS_OF_A_MISTAKE = 5
# If there are this many public cases and all fail in one way, practice cases would add nothing.
_MIN_ALIKE = 3

_InGroups = set[tuple[str, Mistake]]
"""Some mistakes, each with the group in which the program makes it."""


class _Named(NamedTuple):
    """A mistake that is given as a cause of a run."""

    mistake: Mistake
    is_certain: bool
    rivals: Sequence[Mistake] = ()


class Investigation:
    """Finds out why one program lost marks, by trying it on practice cases.

    Call `next_cases` and `add` in turn until there are no more cases, and then `conclude`. Practice
    cases are chosen only from what a student may see, or the choice could reveal a hidden case.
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
        self._visible = [*self._public, *calibration]
        self._offered = [case for case in exercise.practice if case.group not in exercise.lacks]
        self._round = 0

    def next_cases(self) -> list[Case]:
        """Return the next round of practice cases, or none if there is no more to learn."""
        self._round += 1
        if not self._offered or self._round > _MAX_ROUNDS:
            return []
        if _fail_alike(self._public):
            probes = [case for case in self._offered if case.only_tests]
            return list(self._diagnosis.probes(self._public, probes)) if self._round == 1 else []
        chosen = []
        groups: Counter[str] = Counter()
        for group in self._choosers:
            groups.update({mistake.code for mistake in self._studies[group].theory})
        for group, chooser in self._choosers.items():
            study = self._studies[group]
            for mistake in study.theory:
                needed = self._confirmations_needed(study, mistake)
                # If other groups are about to test it too, one case in each is enough.
                chooser.take_tests(mistake, needed if groups[mistake.code] == 1 else min(needed, 1))
            if self._round <= _MAX_SEARCH_ROUNDS:
                # If the hidden cases have not been run yet, the group may well have no fault.
                chooser.explore(
                    self._round,
                    has_lost_hidden=group in self.lost_hidden,
                    must_find_one=not self._exercise.runs_hidden_cases_last,
                )
            chosen += chooser.end_round()
        return chosen

    def add(self, judged: Judged) -> None:
        """Record the judgements of the last round's cases, and fit the theories to them."""
        _add_and_refit(self._studies, judged, self._diagnosis)
        self._visible += judged

    def conclude(self, judged: Judged) -> tuple[Judged, Judged]:
        """Return the marked cases with their causes, and the practice cases worth showing."""
        certain, likely = self._sort_by_certainty()
        named = self._with_causes(self._visible, certain, likely)

        # The hidden runs may show more mistakes, but no practice case can confirm those.
        hidden = [(case, judgement) for case, judgement in judged if case.hidden]
        if any(judgement.has_failed for _, judgement in hidden):
            _add_and_refit(self._studies, hidden, self._diagnosis)
        named_hidden = self._with_causes(hidden, *self._sort_with_hidden_runs(certain, likely))

        # Put the public and hidden cases back in their original order.
        next_public, next_hidden = iter(named), iter(named_hidden)
        marked = [(case, next(next_hidden if case.hidden else next_public)) for case, _ in judged]
        shown = list(zip((case for case, _ in self._visible), named, strict=True))
        count = len(self._public)
        return marked, _choose_examples(
            shown[:count], shown[count:], self.lost_hidden, self._exercise
        )

    @cached_property
    def _studies(self) -> dict[str, Study]:
        """Return each group's study. Fitting is slow, so it waits until it is first needed."""
        studies: dict[str, Study] = defaultdict(lambda: Study(self._diagnosis))
        _add_and_refit(studies, self._visible, self._diagnosis)
        return studies

    @cached_property
    def _choosers(self) -> dict[str, "_Chooser"]:
        """Return a chooser for each group that has lost marks, and that practice could explain."""
        groups = set(self.lost_hidden)
        groups.update(case.group for case, judgement in self._visible if judgement.has_failed)
        choosers = {}
        for group in sorted(groups):
            if not _fail_alike([run for run in self._public if run[0].group == group]):
                cases = [c for c in self._offered if c.group == group and not c.only_tests]
                choosers[group] = _Chooser(self._studies[group], cases, self._diagnosis)
        return choosers

    def _confirmations_needed(self, study: Study, mistake: Mistake) -> int:
        """Return how many more runs a mistake must predict. One of them must be in its group."""
        in_all = sum(other.predicted[mistake.code] for other in self._studies.values())
        required = _CONFIRMATIONS + (mistake in study.isolated)
        return max(required - in_all, 0 if study.predicted[mistake.code] else 1)

    def _sort_by_certainty(self) -> tuple[_InGroups, _InGroups]:
        """Return the certain mistakes and the likely ones, each with its group.

        A mistake is neither while a practice case that could rule it out has not been run.
        """
        exact: Counter[str] = Counter()
        for study in self._studies.values():
            for mistake in study.theory:
                exact[mistake.code] += len(study.exact_runs_of(mistake))
        certain: _InGroups = set()
        likely: _InGroups = set()
        for group, study in self._studies.items():
            for mistake in filter(study.is_plausible, study.theory):
                is_confirmed = not self._confirmations_needed(study, mistake)
                if not is_confirmed:
                    chooser = self._choosers.get(group)
                    if mistake.is_broad or (chooser and chooser.can_test(mistake)):
                        continue
                    # No practice case can test it. One run suggested it, so the other runs that
                    # it fits exactly count as its confirmations.
                    is_confirmed = exact[mistake.code] > _CONFIRMATIONS
                if self._may_be_an_unknown_bug(study, mistake):
                    continue
                if is_confirmed and study.is_beyond_doubt(mistake):
                    certain.add((group, mistake))
                elif study.may_be_guessed(mistake):
                    likely.add((group, mistake))
        return certain, likely

    def _sort_with_hidden_runs(
        self, confirmed: _InGroups, guessed: _InGroups
    ) -> tuple[_InGroups, _InGroups]:
        """Return the certain and the likely mistakes once the hidden runs have been fitted too.

        A mistake is certain only if the visible runs had `confirmed` it, in some group.
        """
        codes, seen = {mistake.code for _, mistake in confirmed}, {own for _, own in guessed}
        certain: _InGroups = set()
        likely: _InGroups = set()
        for group, study in self._studies.items():
            for mistake in filter(study.is_plausible, study.theory):
                if mistake.code in codes and study.is_beyond_doubt(mistake):
                    certain.add((group, mistake))
                elif mistake in seen or (not mistake.is_broad and study.may_be_guessed(mistake)):
                    likely.add((group, mistake))
        return certain, likely

    def _may_be_an_unknown_bug(self, study: Study, mistake: Mistake) -> bool:
        """Return True if a mistake that no other group has may be an unknown bug in disguise."""
        others = [other for other in self._studies.values() if other is not study]
        codes = {member.code for other in others for member in other.theory}
        if mistake.code in codes or study.gives_no_answer(mistake):
            return False
        if mistake in study.isolated and any(other.unexplained_answers() for other in others):
            return True
        unexplained = len(study.unexplained_answers())
        if mistake in study.isolated:
            return unexplained > 0
        # On the smallest puzzles many bugs print the same, so it must explain more than it leaves.
        return unexplained > 0 and unexplained >= len(study.exact_runs_of(mistake))

    def _with_causes(
        self, judged: Judged, certain: _InGroups, likely: _InGroups
    ) -> list[Judgement]:
        """Return the judgements of these runs, each with its cause filled in."""
        by_case: dict[str, list[_Named]] = defaultdict(list)
        for group, study in self._studies.items():
            for index, (case, _) in enumerate(study.runs):
                for mistake in study.blamed_for(index):
                    if (group, mistake) in certain:
                        by_case[case.id].append(_Named(mistake, True))
                    elif (group, mistake) in likely:
                        by_case[case.id].append(_Named(mistake, False, study.rivals[mistake]))
        named = {at: by_case[case.id] for at, (case, _) in enumerate(judged) if case.id in by_case}
        first = {at: causes[0].mistake for at, causes in named.items()}
        judgements = self._diagnosis.describe(judged, first, self._visible)
        for at, causes in named.items():
            judgements[at] = _with_mistakes(judgements[at], causes)
        return judgements


class _Chooser:
    """Chooses one group's practice cases, a round at a time."""

    def __init__(self, study: Study, cases: list[Case], diagnosis: Diagnosis) -> None:
        """Keep the group's practice cases, which come with the simplest first."""
        self._study, self._diagnosis = study, diagnosis
        self._order = {case.id: index for index, case in enumerate(cases)}
        self._shortest_limit = min((case.time_limit or 0 for case in cases), default=0)
        self._unused = list(cases)
        self._chosen: list[Case] = []
        self._times_tested: Counter[str] = Counter()
        self._have_a_control: set[str] = set()

    def end_round(self) -> list[Case]:
        chosen, self._chosen = self._chosen, []
        return chosen

    def can_test(self, mistake: Mistake) -> bool:
        return any(self._tests_of(mistake))

    def take_tests(self, mistake: Mistake, needed: int) -> None:
        """Take cases that can confirm a mistake, and cases that tell it from its alternatives."""
        theory, predict = self._study.theory, self._diagnosis.predict
        others = [
            other for other in self._study.alternatives[mistake] if other.code != mistake.code
        ]
        for other in others:
            rival = with_mistake(without(theory, mistake), other)
            may_take = len(self._chosen) < _SEARCH_SIZE
            for case in (*self._chosen, *(self._cases_showing(mistake, other) if may_take else ())):
                if predict(theory, case) != predict(rival, case):
                    self._take(case)
                    break
        needed -= sum(self._changes_the_output(mistake, case) for case in self._chosen)
        for case in list(islice(self._tests_of(mistake), max(0, needed))):
            self._times_tested[mistake.code] += 1
            self._take(case)
        if size := self._study.size_to_answer(mistake):
            self._take_control(mistake, size)

    def explore(self, round: int, *, has_lost_hidden: bool, must_find_one: bool) -> None:
        """Look for a smaller case of an unexplained failure, and for mistakes yet to be seen."""
        study = self._study
        if unexplained := [study.runs[index] for index in study.unexplained()]:
            self._take_simpler(unexplained, round)
        if not any(_is_a_failure(judgement) for _, judgement in study.runs):
            is_last = round == _MAX_SEARCH_ROUNDS and must_find_one
            count = len(self._unused) if is_last else round * _SEARCH_SIZE
            self._take_most_revealing(count, until_all_are_tested=False, quick_only=round == 1)
        elif round == 1 and (has_lost_hidden or any(m.is_broad for m in study.theory)):
            # A program that ran out of time would most likely do so on the large cases too.
            is_slow = any(judgement.verdict is Verdict.TIMEOUT for _, judgement in unexplained)
            self._take_most_revealing(_SEARCH_SIZE, until_all_are_tested=True, quick_only=is_slow)

    def _take_control(self, mistake: Mistake, size: int) -> None:
        """Take one case of about this size that the theory says the program will answer.

        This is a control. Without it, a program that crashes on every large case would seem to
        have a known mistake that causes a crash.
        """
        if mistake.code in self._have_a_control:
            return
        theory, predict = self._study.theory, self._diagnosis.predict
        for case in self._unused:
            if self._diagnosis.size(case) >= size and predict(theory, case) == predict((), case):
                self._have_a_control.add(mistake.code)
                self._take(case)
                return

    def _tests_of(self, mistake: Mistake) -> Iterator[Case]:
        """Yield the unused cases on which the theory's output depends on this mistake."""
        if self._times_tested[mistake.code] < _MAX_TESTS_OF_A_MISTAKE:
            yield from (
                case
                for case in self._cases_showing(mistake)
                if self._changes_the_output(mistake, case)
            )

    def _changes_the_output(self, mistake: Mistake, case: Case) -> bool:
        theory, predict = self._study.theory, self._diagnosis.predict
        return predict(theory, case) != predict(without(theory, mistake), case)

    def _cases_showing(self, *mistakes: Mistake) -> list[Case]:
        """Return the unused cases that may show any of these mistakes, the most useful first."""
        theory, shown_by = self._study.theory, self._diagnosis.shown_by
        # An input of a new size is less likely to share some other trait that triggers the bug.
        sizes = {case.input_size for case, judgement in self._study.runs if judgement.has_failed}
        ranked = []
        for index, case in enumerate(self._unused):
            shown = shown_by(case)
            shows_one = any(mistake in shown for mistake in mistakes)
            others = sum(other in shown for other in theory if other not in mistakes)
            # A mistake may also show only where another one has changed the program's course.
            if shows_one or (others and self._is_quick(case)):
                is_slow = not self._is_quick(case)
                ranked.append((not shows_one, is_slow, others, case.input_size in sizes, index))
        return [self._unused[index] for *_, index in sorted(ranked)]

    def _take_simpler(self, failures: Judged, round: int) -> None:
        """Take the simplest cases that are simpler than every practice case in `failures`."""
        first = min(self._order.get(case.id, len(self._order)) for case, _ in failures)
        simpler = [case for case in self._unused if self._order[case.id] < first]
        count = round * _SEARCH_SIZE
        if all(gave_no_answer(judgement) for _, judgement in failures):
            # A program that hangs would use up the whole limit of each.
            hangs = any(judgement.verdict is Verdict.TIMEOUT for _, judgement in failures)
            count = _SEARCH_SIZE_FOR_HANGS if hangs else _SEARCH_SIZE
            # Its stack already shows where it fails, so a fairly small case will do.
            simpler = simpler[:: 1 if round == 1 else max(1, len(simpler) // count)]
        for case in simpler[:count]:
            self._take(case)

    def _take_most_revealing(
        self, count: int, *, until_all_are_tested: bool, quick_only: bool
    ) -> None:
        """Take the cases that test the most mistakes which no run has confirmed or ruled out."""
        study, shown_by = self._study, self._diagnosis.shown_by
        tested: set[Mistake] = set()
        for index, (case, _) in enumerate(study.runs):
            if study.fit(index) == EXACT:
                tested.update(shown_by(case))
        for case in self._chosen:
            tested.update(shown_by(case))

        def worth(case: Case) -> tuple[int, bool]:
            codes = {mistake.code for mistake in shown_by(case) if mistake not in tested}
            is_quick = self._is_quick(case)
            return len(codes) if is_quick or not quick_only else -1, is_quick

        for _ in range(min(count, len(self._unused))):
            best = max(self._unused, key=worth)
            if until_all_are_tested and not worth(best)[0]:
                break
            tested.update(shown_by(best))
            self._take(best)

    def _is_quick(self, case: Case) -> bool:
        return (case.time_limit or 0) == self._shortest_limit

    def _take(self, case: Case) -> None:
        if all(case is not other for other in self._chosen):
            self._chosen.append(case)
            self._unused = [other for other in self._unused if other is not case]


def _add_and_refit(studies: dict[str, Study], judged: Judged, diagnosis: Diagnosis) -> None:
    """Give each run to its group's study. A run under review says nothing about any mistake."""
    by_group = defaultdict(list)
    for case, judgement in judged:
        if not case.only_tests and (judgement.has_failed or judgement.verdict.has_right_logic):
            by_group[case.group].append((case, judgement))
    for group, runs in by_group.items():
        studies[group].add(runs)
        studies[group].refit()
    if any(study.theory for study in studies.values()):
        choose_among_equals(list(studies.values()), diagnosis)


def _fail_alike(judged: Judged) -> bool:
    """Return True if there are several runs, and the same thing stopped each from answering."""
    manners = set()
    for _, judgement in judged:
        if not gave_no_answer(judgement) and judgement.verdict is not Verdict.REVIEW:
            return False
        manners.add(manner_of(judgement))
    return len(judged) >= _MIN_ALIKE and len(manners) == 1


def _with_mistakes(judgement: Judgement, causes: Sequence[_Named]) -> Judgement:
    """Make the first mistake the judgement's cause, and add a note for each other that fits."""
    (mistake, is_certain, rivals), *others = causes
    seen = judgement.cause
    cause = replace(
        seen,
        code=mistake.code,
        message=f"{seen.fact} {mistake.advice}".strip(),
        advice=mistake.advice,
        tentative=not is_certain,
    )
    notes = {}
    for other in others:
        code, advice, *_ = other.mistake
        if other.is_certain and code != mistake.code:
            message = f"Another mistake also fails this case. {advice}"
            notes[code] = Finding(code, message, advice=advice)
    for code, advice, *_ in rivals:
        if len(notes) < _MAX_RIVALS_SHOWN:
            notes[code] = Finding(code, f"Another mistake could also explain it: {advice}")
    return replace(judgement, findings=(cause, *notes.values(), *judgement.notes))


def _choose_examples(
    public: Judged, practice: Judged, lost_hidden: Collection[str], exercise: Exercise
) -> list[tuple[Case, Judgement]]:
    """Return the failed practice cases to show the student.

    Choose the simplest case for each cause, unless a public case already shows that cause for
    certain. A group that lost marks but fails no public case gets an example of its own.
    """
    failed = [(case, judgement) for case, judgement in public if _is_a_failure(judgement)]
    lost = {*(case.group for case, _ in failed), *lost_hidden}
    # A case whose only fault is its format does not explain the marks lost for wrong answers.
    groups = {case.group for case, judgement in failed if judgement.has_failed}
    # A smaller case adds little to a public one whose cause is certain.
    already_shown = {_lesson_of(*run) for run in failed if _has_certain_cause(run[1])}
    order = {case.id: index for index, case in enumerate(exercise.practice)}
    examples = []
    for case, judgement in sorted(practice, key=lambda run: order.get(run[0].id, 0)):
        if case.group not in lost or case.only_tests or not _is_a_failure(judgement):
            continue
        is_groups_first = case.group not in groups and judgement.has_failed
        if is_groups_first or _lesson_of(case, judgement) not in already_shown:
            already_shown.add(_lesson_of(case, judgement))
            groups.update([case.group] if judgement.has_failed else [])
            findings = (*judgement.findings, *_input_notes(case))
            examples.append((case, replace(judgement, findings=findings)))
    return examples


def _is_a_failure(judgement: Judgement) -> bool:
    return judgement.has_failed or judgement.verdict is Verdict.FORMAT


def _has_certain_cause(judgement: Judgement) -> bool:
    cause = judgement.cause
    is_named = cause.code not in (UNEXPLAINED, NO_ANSWER) and not cause.tentative
    return is_named and judgement.verdict in (Verdict.FORMAT, Verdict.WRONG)


def _lesson_of(case: Case, judgement: Judgement) -> Hashable:
    """Return what an example shows. Each group's unexplained failures may have their own bug."""
    code = judgement.cause.code
    return code, judgement.verdict, case.group if code == UNEXPLAINED else ""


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
