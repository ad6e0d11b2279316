import functools
from collections import Counter

import pytest

from reference.eight_puzzle import HEURISTICS, children, manhattan, misplaced, overestimate, solve

GOAL = "123456780"
# OEIS A089473.
BOARDS_AT_DEPTH = [
    *(1, 2, 4, 8, 16, 20, 39, 62, 116, 152, 286, 396, 748, 1024, 1893, 2512, 4485, 5638, 9529),
    *(10878, 16993, 17110, 23952, 20224, 24047, 15578, 14560, 6274, 3910, 760, 221, 2),
]


@functools.cache
def true_costs(goal):
    costs, queue = {goal: 0}, [goal]
    for board in queue:
        for child in children(board):
            if child not in costs:
                costs[child] = costs[board] + 1
                queue.append(child)
    return costs


def test_the_published_facts():
    costs = true_costs(GOAL)
    assert list(Counter(costs.values()).values()) == BOARDS_AT_DEPTH
    assert set(list(costs)[-2:]) == {"867254301", "647850321"}


@pytest.mark.parametrize("goal", [GOAL, "123804765", "102345678"], ids=["corner", "centre", "edge"])
@pytest.mark.slow
def test_h4_overestimates_everywhere_but_at_the_goal(goal):
    costs = true_costs(goal)
    assert len(costs) == 181_440
    assert [board for board, cost in costs.items() if overestimate(board, goal) <= cost] == [goal]


def test_h2_and_h3_never_overestimate():
    costs = true_costs(GOAL).items()
    assert all(misplaced(board, GOAL) <= manhattan(board, GOAL) <= cost for board, cost in costs)


@pytest.mark.parametrize("name", ["h1", "h2", "h3"])
def test_paths_are_shortest(name):
    for board, cost in list(true_costs(GOAL).items())[:4000:400]:
        assert len(solve(board, GOAL, HEURISTICS[name]).path) == cost + 1


@pytest.mark.slow
def test_the_handouts_example_has_no_solution():
    assert solve("673842105", GOAL, HEURISTICS["h1"]) == (None, 181_440)
