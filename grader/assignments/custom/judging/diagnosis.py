"""Compares a program's runs with those of the course's own wrong programs."""

from collections.abc import Hashable, Mapping

from grader.api import EXACT, REFUTED, Case, Diagnosis, Judged, Judgement, Mistake, Verdict
from grader.assignments.custom.judging.key import Evidence, OutputKey

# A search that never ends meets whichever of these comes first.
_LIMITS = (Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)
# Crashing, or hanging, is how many different mistakes look, so it confirms none.
_SUGGESTIVE = 0.9


class MistakePrograms(Diagnosis):
    def predictions(self, case: Case) -> Mapping[Mistake, Hashable]:
        assert isinstance(case.key, OutputKey)
        return case.key.symptoms

    def fits(self, case: Case, judgement: Judgement, public: Judged) -> Mapping[Mistake, float]:
        predictions, evidence = self.predictions(case), judgement.evidence
        if judgement.verdict.has_right_logic:
            return dict.fromkeys(predictions, REFUTED)
        if judgement.verdict in _LIMITS:
            return {m: _SUGGESTIVE for m, printed in predictions.items() if printed is None}
        if not isinstance(evidence, Evidence):
            return {}
        # A crash prints nothing too, but it has a cause of its own.
        is_telling = not evidence.is_blank or judgement.verdict is Verdict.WRONG
        return dict.fromkeys(evidence.matches, EXACT if is_telling else _SUGGESTIVE)
