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

_BANDS = 10


@dataclass(frozen=True)
class Distribution:
    counts: list[int]
    """By tenths of the maximum. Full marks go in the last."""
    median: Fraction | None
    mean: Fraction | None


def distribution(results: Sequence[SubmissionResult]) -> Distribution:
    percents = [percent for result in results if (percent := result.percent) is not None]
    bands = Counter(min(percent * _BANDS // 100, _BANDS - 1) for percent in percents)
    return Distribution(
        [bands[band] for band in range(_BANDS)],
        statistics.median(percents) if percents else None,
        statistics.mean(percents) if percents else None,
    )


def stripes(result: SubmissionResult) -> list[tuple[Verdict, str]]:
    """A row of the grid as runs of like verdicts. An element for each cell would be too slow."""
    runs = itertools.groupby(case.verdict for case in result.cases)
    return [(verdict, SIGNS[verdict] * len(list(run))) for verdict, run in runs]
