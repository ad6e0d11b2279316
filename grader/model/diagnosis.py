"""The interface through which an assignment describes its known mistakes.

An assignment says what each mistake would print, and how well that fits a run. The grader chooses
the practice cases, and decides when a cause is certain.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.model.cases import Case, Judgement

Judged = Sequence[tuple[Case, Judgement]]

REFUTED, EXACT = 0.0, 1.0
"""The two ends of a fit. See `Diagnosis.fits`."""


class Mistake(NamedTuple):
    code: str
    """If it is empty, a run keeps its own code, such as `crash`, and gains only the advice."""
    advice: str
    form: int = 0
    """Tells apart the forms of a mistake, which share a code but print different things."""


@dataclass(frozen=True)
class Diagnosis:
    """Knows no mistakes. Subclass it in a judging module, since the students' kit holds it."""

    def predictions(self, case: Case) -> Mapping[Mistake, Hashable]:
        """The mistakes that fail the case. Those that print the same have equal values."""
        return {}

    def fits(self, case: Case, judgement: Judgement, public: Judged) -> Mapping[Mistake, float]:
        """How much of one run each of the case's mistakes accounts for.

        The fit is `EXACT` if the program did what the mistake does, and `REFUTED` if it is right
        where the mistake goes wrong. It lies between them if the two only begin to go wrong alike.
        Leave a mistake out if the run says nothing about it. `public` is the program's runs on the
        public cases, for a mistake that shows only in their pattern.
        """
        return {}

    def describe(self, judged: Judged, named: Mapping[int, Mistake]) -> list[Judgement]:
        """Adds facts and pictures to the causes. It changes no verdict or share.

        `named` has the mistake that a run will be given, by the run's index. Any other run may be
        given a tentative cause here.
        """
        return [judgement for _, judgement in judged]
