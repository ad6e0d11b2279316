"""What the marker's page shows of one assignment."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.model.findings import Verdict
from grader.model.results import CaseResult, SubmissionResult

# ASCII, so that every sign has the same width in any monospaced font.
SIGNS = dict(zip(Verdict, ".~xCTMOB?!", strict=True))

_BINS = 10
# What a window of 1280 pixels leaves for the cases, beside the names, marks and notes.
_GRID_PIXELS = 850
_MIN_CELL_PIXELS, _MAX_CELL_PIXELS = 9, 14


@dataclass(frozen=True)
class Distribution:
    counts: list[int]
    """The number of marks in each tenth of the maximum. Full marks go in the last."""
    median: Fraction | None
    mean: Fraction | None


@dataclass(frozen=True)
class GridLayout:
    cell_pixels: int
    cases_per_line: int


def grid_layout(case_count: int) -> GridLayout:
    """Narrows the cells to fit the window. If that is not enough, each row takes several lines."""
    case_count = max(case_count, 1)
    lines = math.ceil(case_count / (_GRID_PIXELS // _MIN_CELL_PIXELS))
    per_line = math.ceil(case_count / lines)
    return GridLayout(min(_GRID_PIXELS // per_line, _MAX_CELL_PIXELS), per_line)


def distribution(results: Sequence[SubmissionResult]) -> Distribution:
    percents = [percent for result in results if (percent := result.percent) is not None]
    bins = Counter(min(percent * _BINS // 100, _BINS - 1) for percent in percents)
    return Distribution(
        [bins[index] for index in range(_BINS)],
        statistics.median(percents) if percents else None,
        statistics.mean(percents) if percents else None,
    )


def stripes(cases: Sequence[CaseResult]) -> list[tuple[Verdict, str]]:
    """Run-length encodes a line of the verdict grid. An element for each cell would be too slow."""
    runs = itertools.groupby(case.verdict for case in cases)
    return [(verdict, SIGNS[verdict] * len(list(run))) for verdict, run in runs]
