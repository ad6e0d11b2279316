"""Learns a program's own words for the four moves, or notices a path that we can't read."""

import itertools
from collections import Counter
from collections.abc import Sequence

from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.paths import spelt_moves
from grader.assignments.eight_puzzle.judging.reading.report import Route
from grader.assignments.eight_puzzle.judging.reading.sections import Section
from grader.assignments.eight_puzzle.judging.replay import replay

_MIN_PROOFS = 2


def learn_move_words(sections: Sequence[Section]) -> dict[str, str]:
    """From one heuristic's reports: the four words or letters that spell out legal paths."""
    counts = [Counter(word for t in s.texts for word in t.words.split()) for s in sections]
    varying = set()
    for word in {word for count in counts for word in count}:
        uses = {count[word] for count in counts}
        # A word that comes once in each step, as "move" does, is no direction.
        beyond_steps = {
            count[word] - (s.puzzle.cost or 0) for count, s in zip(counts, sections, strict=True)
        }
        if len(uses) > 1 and len(beyond_steps) > 1:
            varying.add(word)
    symbols = varying if len(varying) == 4 and max(map(len, varying)) < 10 else set()
    for candidates in (symbols, set("".join(varying))):
        for moves in itertools.permutations("UDLR") if len(candidates) == 4 else ():
            words = dict(zip(sorted(candidates), moves, strict=True))
            if sum(_is_solved_by(words, section) for section in sections) >= _MIN_PROOFS:
                return words
    return {}


def _is_solved_by(words: dict[str, str], section: Section) -> bool:
    start, goal = section.puzzle.start, section.puzzle.goal
    routes = (Route(moves=moves) for moves in spelt_moves(section.texts, words))
    return any(replay(route, start, goal).reaches(goal) for route in routes)


def unread_steps(sections: Sequence[Section]) -> tuple[str, ...]:
    """Lines that may be a path, if one heuristic's reports get longer with each move."""
    by_cost = {section.puzzle.cost or 0: section for section in sections}
    costs = sorted(by_cost)
    sizes = [sum(map(_size, by_cost[cost].texts)) for cost in costs]
    steps = zip(itertools.pairwise(costs), itertools.pairwise(sizes), strict=True)
    if len(costs) < 2 or any(more - less < far - near for (near, far), (less, more) in steps):
        return ()
    shortest = Counter(text.shape for text in by_cost[costs[0]].texts)
    longest = by_cost[costs[-1]].texts
    times = Counter(text.shape for text in longest)
    return tuple(text.quote for text in longest if times[text.shape] != shortest[text.shape])[:4]


def _size(text: Text) -> int:
    """It does not grow with the digits of a count or a time."""
    return len(text.words.replace(" ", "")) + len(text.numbers)
