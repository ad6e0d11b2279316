import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.three_digits import EXPANSION_LIMIT, STRATEGIES, Puzzle, solve

HANDOUT = {
    "B": "320,220,210,110\n320,220,420,310,330,321,210,230,221,410,430,421,210,410,311,230,430,"
    "331,221,421,311,331,110",
    "D": "320,220,210,110\n320,220,210,110",
    "I": "320,220,210,110\n320,320,220,420,310,330,321,320,220,210,230,221,420,410,430,421,310,"
    "210,410,311,330,230,430,331,321,221,421,311,331,320,220,210,110",
    "G": "320,310,210,211,111,110\n320,310,210,211,111,110",
    "H": "No solution found.\n320,310,210",
    "A": "320,220,210,110\n320,310,210,220,210,110",
}


@st.composite
def puzzles(draw):
    """Near goals, since most random puzzles end at the limit."""
    start = draw(st.tuples(*[st.integers(0, 9)] * 3))
    near = st.tuples(*(st.integers(max(0, d - 2), min(9, d + 2)) for d in start))
    text = near.map(lambda digits: "".join(map(str, digits)))
    return Puzzle("".join(map(str, start)), draw(text), draw(st.frozensets(text, max_size=12)))


def changed_place(before, after):
    steps = [int(a) - int(b) for a, b in zip(after, before, strict=True)]
    assert sorted(map(abs, steps)) == [0, 0, 1]
    return [bool(step) for step in steps].index(True)


def fewest_moves(puzzle):
    """Floods numbers level by level, sharing no code with the reference."""
    level = seen = {(int(puzzle.start), 0)}
    for moves in itertools.count():
        if not level or any(number == int(puzzle.goal) for number, _ in level):
            return moves if level else None
        level = {
            (number + sign * unit, unit)
            for number, last in level
            for unit in {1, 10, 100} - {last}
            for sign in (-1, 1)
            if 0 <= number // unit % 10 + sign <= 9
            and f"{number + sign * unit:03}" not in puzzle.forbidden
        } - seen
        seen = seen | level
    raise AssertionError


@pytest.mark.parametrize("letter", HANDOUT)
def test_the_handouts_examples(letter):
    assert str(solve(Puzzle("320", "110"), letter)) == HANDOUT[letter]


def test_iterative_deepening_is_not_always_shortest():
    puzzle = Puzzle("091", "194", frozenset({"090", "190", "191"}))
    assert [len(solve(puzzle, letter).path) - 1 for letter in "IB"] == [8, 6]


@given(puzzles(), st.sampled_from(list(STRATEGIES)))
def test_paths_are_legal(puzzle, letter):
    path, expanded = solve(puzzle, letter)
    assert expanded[0] == puzzle.start
    assert len(expanded) <= EXPANSION_LIMIT
    assert (puzzle.forbidden - {puzzle.start}).isdisjoint(expanded)
    assert (path is not None) == (puzzle.goal in expanded)
    if path:
        assert (path[0], path[-1]) == (puzzle.start, puzzle.goal)
        places = [changed_place(*move) for move in itertools.pairwise(path)]
        assert all(one != other for one, other in itertools.pairwise(places))


@given(puzzles(), st.sampled_from("AB"))
def test_a_star_and_breadth_first_are_shortest(puzzle, letter):
    path, expanded = solve(puzzle, letter)
    if path or len(expanded) < EXPANSION_LIMIT:
        assert (len(path) - 1 if path else None) == fewest_moves(puzzle)


@pytest.mark.parametrize(("limit", "is_found"), [(5, False), (6, True)])
def test_the_limit_can_be_changed(limit, is_found):
    path, expanded = solve(Puzzle("320", "110"), "A", limit)
    assert (path is not None, len(expanded)) == (is_found, limit)
