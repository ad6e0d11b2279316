"""What the marker's page shows of one assignment."""

import itertools
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.model.findings import Verdict
from grader.model.results import SubmissionResult

# ASCII, so that every sign has the same width in any monospaced font.
SIGNS = dict(zip(Verdict, ".~xCTMOB?!", strict=True))

_BINS = 10


@dataclass(frozen=True)
class Distribution:
    counts: list[int]
    """The number of marks in each tenth of the maximum. Full marks go in the last."""
    median: Fraction | None
    mean: Fraction | None


def distribution(results: Sequence[SubmissionResult]) -> Distribution:
    percents = [percent for result in results if (percent := result.percent) is not None]
    bins = Counter(min(percent * _BINS // 100, _BINS - 1) for percent in percents)
    return Distribution(
        [bins[index] for index in range(_BINS)],
        statistics.median(percents) if percents else None,
        statistics.mean(percents) if percents else None,
    )


def stripes(result: SubmissionResult) -> list[tuple[Verdict, str]]:
    """Run-length encodes a row of the verdict grid. An element for each cell would be too slow."""
    runs = itertools.groupby(case.verdict for case in result.cases)
    return [(verdict, SIGNS[verdict] * len(list(run))) for verdict, run in runs]
