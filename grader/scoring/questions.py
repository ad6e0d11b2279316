"""Creates the questions that scoring has for the marker, and looks up the answers.

Scoring calls `Doubts` wherever it is unsure. If a marker has answered that question about this
attempt, scoring carries on with the answer. If not, the question is added to the open ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from grader.course.course import Rubric
from grader.course.overrides import STALE_OVERRIDE, Answer, Decision, Decisions, Override
from grader.intake.repair import Repair
from grader.intake.submission import NO_MAIN_FILE
from grader.model.assignment import Judged
from grader.model.cases import Case, Judgement, JudgeTogether, Weights
from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import UNCONFIRMED_ZERO, Kind, Option, Proposal, Question, Topic
from grader.model.results import OVERRIDE
from grader.scoring.failures import MISSING_MODULE, TOOLCHAIN_DOUBTS
from grader.scoring.recipes import NO_RECIPE
from grader.util.numbers import rounded
from grader.util.text import counted, excerpt

CANNOT_PASS = "cannot-pass"
LATER_QUESTION = "later-question"
DISAGREEMENT = "disagreement"
TRIED_REPAIR = "tried-repair"

MAX_OPTIONS = 9
"""The web app gives each option of a question one of the digit keys."""

WHAT_TO_WRITE = (
    "Write a repair, to edit the program and run it again. Or set the score with `cases` or "
    "`mark`. Or let the score stand, with review: {verdict: fail, reason: …}"
)


class TriedRepair(NamedTuple):
    """A repair that we have run on a copy of a program, and that earns it more."""

    title: str
    """The question's title. It names the fix, so students who need the same one are grouped."""
    evidence: Finding
    option: Option
    kind: Kind = Kind.REPAIR


_TITLES = {
    NO_RECIPE: "We found no way to give it its input",
    **dict.fromkeys(NO_MAIN_FILE, "Which file is the program?"),
}


def invites_a_repair(question: Question | Topic) -> bool:
    """Return True if one small edit to the program might make this question go away."""
    about_its_input = (NO_RECIPE, *NO_MAIN_FILE)
    return question.code in (UNCONFIRMED_ZERO, *about_its_input, *TOOLCHAIN_DOUBTS)


def decision_note(message: str) -> Finding:
    return Finding(OVERRIDE, message, role=Role.DECISION)


def hold_for_the_course(
    judge_together: JudgeTogether, judged: Judged, weights: Weights
) -> list[Judgement]:
    """Judge a program's runs, and put under review any that the assignment's questions affect."""
    judgements = []
    for own in judge_together(judged, weights):
        if own.questions:
            own = replace(
                own,
                verdict=Verdict.REVIEW,
                findings=own.questions[0].evidence[:1],
                if_cleared=own.if_allowed or Judgement(Verdict.PASS, Fraction(1)),
                if_upheld=own,
            )
        judgements.append(own)
    return judgements


class Doubts:
    """Collects the questions about one attempt while it is being scored."""

    def __init__(self, override: Override) -> None:
        self.open: list[Question] = []
        self.topics: dict[Topic, None] = {}
        """Every topic that has come up, in order, whether or not it was answered."""
        self.hidden_reasons: set[str] = set()
        """The reasons that were given about hidden cases, which the student must not read."""
        self._override = override
        self._answers = override.answers
        self._settled: dict[str, list[Topic]] = {}
        """The topics that each answer has settled, by the answer's id."""
        self._disagreements: list[Decisions] = list(override.disagreements)
        self._unanswered: list[Topic] = []

    def answer_to(
        self, topic: Topic, *, can_pass: bool = False, can_fail: bool = True
    ) -> Decision[Answer] | None:
        """Return the marker's answer, if they gave one that can settle this topic."""
        self.topics[topic] = None
        covering = [answer for answer in self._answers if answer.value.covers(topic)]
        if not covering:
            self._unanswered.append(topic)
        usable = []
        for answer in covering:
            if can_pass if answer.value.passes else can_fail:
                usable.append(answer)
                self._settled.setdefault(answer.id, []).append(topic)
        verdicts = {answer.value.passes for answer in usable}
        if len(verdicts) > 1 and usable not in self._disagreements:
            self._disagreements.append(usable)
        return usable[0] if usable else None

    def refused_pass(self, topics: Sequence[Topic]) -> list[Finding]:
        """Return a finding if the marker wrote `pass` for an open topic that can't be passed."""
        for answer in self._answers:
            if answer.value.passes and any(map(answer.value.covers, topics)):
                message = (
                    "The verdict `pass` does not apply, because the program gave no answer that "
                    "could be right."
                )
                how = f"{answer.place}: {WHAT_TO_WRITE}"
                return [Finding(CANNOT_PASS, message, (how,), needs_a_person=True)]
        return []

    def settle_case(self, case: Case, judgement: Judgement) -> Judgement:
        """Apply the marker's answer to a case that is in doubt.

        `pass` credits only output that was read, and that may be right.
        """
        # Settling one doubt can uncover another, such as when our toolchain is not to blame.
        while judgement.verdict is Verdict.REVIEW:
            topic = Topic(judgement.cause.code, case.id)
            answer = self.answer_to(topic, can_pass=judgement.if_cleared is not None)
            if not answer:
                break
            if case.hidden:
                self.hidden_reasons.add(answer.reason)
            settled = judgement.if_cleared if answer.value.passes else judgement.if_upheld
            settled = settled or replace(judgement, verdict=Verdict.WRONG, findings=())
            note = decision_note(f"The marker decided: {answer.reason}")
            judgement = replace(settled, findings=(*settled.findings, note))
        if judgement.if_cleared and judgement.verdict is not Verdict.REVIEW:
            return replace(judgement, if_cleared=None)
        return judgement

    def ask_about_cases(
        self, in_doubt: Judged, points_at_stake: Callable[[Sequence[str]], Fraction]
    ) -> None:
        """Ask one question for each kind of doubt, about all the cases that have it.

        `points_at_stake` takes the ids of some cases, and says how much their doubts may cost.
        """
        alike: dict[tuple[str, bool], list[tuple[Case, Judgement]]] = {}
        for_everyone: dict[str, Question] = {}
        for case, judgement in in_doubt:
            for question in judgement.questions:
                asked = for_everyone.get(question.code) or replace(question, example=case.id)
                for_everyone[question.code] = replace(asked, cases=(*asked.cases, case.id))
            if not judgement.questions:
                can_pass = judgement.if_cleared is not None
                alike.setdefault((judgement.cause.code, can_pass), []).append((case, judgement))
        for question in for_everyone.values():
            self.open.append(replace(question, points=points_at_stake(question.cases)))
        for judged in alike.values():
            ids = tuple(case.id for case, _ in judged)
            self.open.append(_question_about_cases(ids, judged[0][1], points_at_stake(ids)))

    def ask_about_the_upload(self, finding: Finding, points: Fraction, *, can_pass: bool) -> None:
        """Ask the question that a finding about the whole upload raises.

        Work that was run can be accepted or refused. Otherwise the mark can only be let stand.
        """
        code = finding.code
        if can_pass:
            zero = Proposal("mark", "", {"score": "0"})
            options = [
                verdict_option("pass", code, "Accept it", "It was accepted."),
                Option("refuse", "Give it 0", (zero,), "This work was not accepted."),
            ]
        else:
            reason = "What was handed in was checked by hand."
            options = [verdict_option("fail", code, "Let the mark stand", reason)]
        title = _TITLES.get(code, f"A question about the upload ({code})")
        self.open.append(
            Question(code, Kind.UPLOAD, title, evidence_of(finding), tuple(options), points)
        )

    def ask_about_a_zero(self, example: str, evidence: Sequence[Finding], points: Fraction) -> None:
        """Ask the marker to confirm a zero, unless another open question can do that too."""
        if any(question.kind is Kind.ASSIGNMENT for question in self.open):
            # The answer may lift the zero. If it does not, this is asked afterwards.
            return
        confirm = verdict_option(
            "fail", UNCONFIRMED_ZERO, "Confirm the zero", "It solves none of the cases."
        )
        is_asked = False
        for index, question in enumerate(self.open):
            options = list(question.options)
            for at, option in enumerate(options):
                if option.name == "fail":
                    # The app shows that this option gives a mark of 0. A marker who chooses it
                    # has confirmed the zero, and need not be asked again.
                    options[at] = replace(option, decisions=option.decisions + confirm.decisions)
                    is_asked = True
            self.open[index] = replace(question, options=tuple(options))
        if not is_asked:
            title, shown = "Zeros to confirm or repair", tuple(evidence)
            question = Question(UNCONFIRMED_ZERO, Kind.ZERO, title, shown, (confirm,), points)
            self.open.append(replace(question, example=example))

    def offer(self, tried: TriedRepair) -> list[Finding]:
        """Make a repair the first answer to the question that it would settle, if that is open."""
        for index, question in enumerate(self.open):
            if invites_a_repair(question):
                self.open[index] = replace(
                    question,
                    kind=tried.kind,
                    title=tried.title,
                    evidence=(*question.evidence, tried.evidence),
                    options=(tried.option, *question.options),
                )
                return [tried.evidence]
        return []

    def later_questions(self) -> list[Finding]:
        """Return a finding that explains why the marker's `review` leaves some questions open."""
        reviews = [answer for answer in self._answers if answer.key == "review"]
        lines = []
        for question in self.open:
            topics = [Topic(question.code, case) for case in question.cases or [""]]
            if reviews and question.evidence and any(topic in self._unanswered for topic in topics):
                lines.append(f"{question.evidence[0].message} ({question.code})")
        if not lines:
            return []
        message = "The marker's review was written before this question came up."
        how = (
            f"The review at {reviews[0].place} does not cover it. Add an entry under `answers`, "
            "or reword that review to make it cover this question too."
        )
        return [Finding(LATER_QUESTION, message, (*lines, how), needs_a_person=True)]

    def ask_about_decisions(self, attempt: str, points: Fraction) -> list[Finding]:
        """Ask about decisions that disagree or are about another attempt, and return findings."""
        findings = []
        for rivals in self._disagreements:
            findings.append(self._ask_about_a_disagreement(rivals, points))
        if stale := self._override.stale:
            message = "The submission has changed since the marker's decision about it."
            lines = [
                f"{decision.place}: remove {decision.name}, or confirm it with about: {attempt}"
                for decision in stale
            ]
            finding = Finding(STALE_OVERRIDE, message, tuple(lines), needs_a_person=True)
            keep = Option("keep", "Keep them", self._replacing(stale, stale))
            drop = Option("drop", "Remove them", self._replacing(stale, ()))
            options = (keep, drop) if self._override.can_keep_the_stale else (drop,)
            evidence = (replace(finding, detail=tuple(map(_summary, stale))),)
            title = "Changed since it was decided"
            self.open.append(Question(STALE_OVERRIDE, Kind.STALE, title, evidence, options, points))
            findings.append(finding)
        return findings

    def _ask_about_a_disagreement(self, rivals: Decisions, points: Fraction) -> Finding:
        first = rivals[0]
        subject = "an answer" if isinstance(first.value, Answer) else first.name
        subject = first.part if first.key == "items" else subject
        lines = tuple(map(_summary, rivals))
        options = []
        for number, decision in enumerate(rivals, 1):
            label = f"Use the one at {decision.place}"
            options.append(Option(f"take-{number}", label, self._replacing(rivals, [decision])))
        message = f"The markers' decisions disagree about {subject}."
        title = f"Markers disagree about {subject}"
        evidence = (Finding(DISAGREEMENT, message, lines),)
        question = Question(DISAGREEMENT, Kind.DISAGREEMENT, title, evidence, tuple(options))
        self.open.append(replace(question, points=points, subject=first.id))
        ids = ", ".join(decision.id for decision in rivals)
        how = f"Keep only one of them, or write a new decision with replaces: [{ids}]"
        return Finding(DISAGREEMENT, message, (*lines, how), needs_a_person=True)

    def _replacing(self, replaced: Decisions, kept: Decisions) -> tuple[Proposal, ...]:
        """Return new decisions that say what `kept` said, and that set all of `replaced` aside."""
        proposals = []
        for decision in kept:
            if isinstance(decision.value, Answer):
                proposals += self._as_explicit_answers(decision)
            else:
                fields = {key: own for key, own in decision.written.items() if key != "about"}
                proposals.append(Proposal(decision.key, decision.part, fields))
        if not proposals:
            # Only a decision can replace others, so this answer stands for having removed them.
            reason = "They were about an earlier attempt."
            fields = {"question": STALE_OVERRIDE, "verdict": "fail", "reason": reason}
            proposals.append(Proposal("answers", "", fields))
        ids = [decision.id for decision in replaced]
        return tuple(own._replace(fields={**own.fields, "replaces": ids}) for own in proposals)

    def _as_explicit_answers(self, answer: Decision[Answer]) -> list[Proposal]:
        """Return copies of an answer that name the questions and cases which it has settled.

        A plain copy of a `review` would also cover any question that has come up since.
        """
        cases_by_code: dict[str, list[str]] = {}
        for topic in self._settled.get(answer.id, ()):
            cases = cases_by_code.setdefault(topic.code, [])
            if topic.case:
                cases.append(topic.case)
        verdict = "pass" if answer.value.passes else "fail"
        proposals = []
        for code, cases in cases_by_code.items():
            fields = _answer_fields(verdict, code, cases) | {"reason": answer.reason}
            proposals.append(Proposal("answers", "", fields))
        return proposals


def _question_about_cases(ids: tuple[str, ...], example: Judgement, points: Fraction) -> Question:
    """Return the question for some cases that all have the same doubt as `example`."""
    cause, code = example.cause, example.cause.code
    kind, title = Kind.DOUBT, f"Some cases gave no answer that may be right ({code})"
    answers = [("fail", "Against the student", "The output was checked by hand.")]
    if code == MISSING_MODULE:
        kind, title = Kind.MODULE, cause.fact
        answers = [("fail", "Those cases earn nothing", "It needs a module that is not provided.")]
    elif example.if_cleared:
        title = f"A doubt about some cases ({code})"
        answers.insert(0, ("pass", "For the student", "The output was read by hand."))
    options = [verdict_option(name, code, label, reason, ids) for name, label, reason in answers]
    return Question(code, kind, title, (cause,), tuple(options), points, ids, example=ids[0])


def verdict_option(
    verdict: str, code: str, label: str, reason: str, cases: Sequence[str] = ()
) -> Option:
    """Return the option of answering the question `code` with `pass` or `fail`."""
    answer = Proposal("answers", "", _answer_fields(verdict, code, cases))
    return Option(verdict, label, (answer,), reason)


def item_options(name: str, rubric: Rubric) -> tuple[Option, ...]:
    """Return an option for each level of an item's rubric, or else one that gives full marks.

    Many students don't try for a bonus, so a bonus item has an option for that too.
    """
    options = []
    for level in rubric.levels:
        options.append(
            Option(f"level-{level}", level, (Proposal("items", name, {"level": level}),))
        )
    if not options:
        score = str(rounded(rubric.points, 6))
        full_marks = Proposal("items", name, {"score": score})
        options.append(Option(f"score-{score}", "Full marks", (full_marks,)))
    if rubric.bonus:
        nothing = Proposal("items", name, {"score": "0"})
        options.append(Option("no-bonus", "Not attempted", (nothing,), "It was not attempted."))
    return tuple(options)


def evidence_of(finding: Finding) -> tuple[Finding, ...]:
    """Return the finding without its detail, which only says what to write in a file."""
    return (Finding(finding.code, finding.message),)


def _answer_fields(verdict: str, code: str, cases: Sequence[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {"question": code, "verdict": verdict}
    if cases:
        fields["cases"] = list(cases)
    return fields


def _summary(decision: Decision[Any]) -> str:
    """Return one line that says where a decision is written, and what it says."""
    value = decision.value
    if isinstance(value, Answer):
        said = "pass" if value.passes else "fail"
    elif isinstance(value, Fraction):
        said = str(rounded(value))
    elif isinstance(value, Repair):
        said = f"{counted(len(value.edits), 'edit')}, at {rounded(value.deduction)}% off"
    else:
        left_out = ("reason", "about", "replaces")
        said = ", ".join(
            f"{key} {own}" for key, own in decision.written.items() if key not in left_out
        )
    reason = f" ({decision.reason.splitlines()[0]})" if decision.reason else ""
    return f"{decision.place}: {excerpt(f'{decision.name} is {said}{reason}', 200)}"
