"""The search again, with each rule open to change. With none changed, it is the reference."""

import functools
import heapq
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grader.assignments.three_digits.judging.moves import LIMIT, MOVES, Move, distance, neighbours

_MAX_LISTED = 4 * LIMIT


class Node(NamedTuple):
    digits: str
    place: int | None
    depth: int
    parent: "Node | None"

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent


@dataclass(frozen=True)
class Rules:
    strategy: str | None = None
    """Run this, whichever is asked for."""
    moves: tuple[Move, ...] = MOVES
    neighbours: Callable[[str, tuple[Move, ...]], Iterable[tuple[str, int]]] = neighbours
    start_place: int | None = None
    repeatable: tuple[int, ...] = ()
    """The digits that may change twice in a row."""
    obeyed: Callable[[tuple[str, ...], str], tuple[str, ...]] = lambda forbidden, goal: forbidden
    identity: Callable[[Node], Hashable] = lambda node: node[:2]
    duplicate_test: Literal["leaving", "joining", "closed on joining", "ancestors", "never"] = (
        "leaving"
    )
    duplicates_are: Literal["dropped", "listed", "counted", "fatal"] = "dropped"
    revisits_start: bool = True
    reopens_shallower: bool = False
    goal_test: Literal["leaving", "joining", "joining, listed"] = "leaving"
    heuristic: Callable[[str, str], int] = distance
    cost_so_far: Callable[[Node, Callable[[str], int]], int] = lambda node, estimate: node.depth
    skips_after_forbidden: Literal["nothing", "digit", "all"] = "nothing"
    tie: Callable[[int, int, Node], object] = lambda family, child, node: (-family, -child)
    climbs_down: bool = False
    limit: int = LIMIT
    limit_is_per_pass: bool = False
    first_depth: int = 0
    passes_share_closed: bool = False
    lists_every_pass: bool = True


class Search:
    def __init__(
        self,
        rules: Rules,
        letter: str,
        start: str,
        goal: str,
        forbidden: tuple[str, ...],
        most_listed: int = _MAX_LISTED,
    ) -> None:
        self._most_listed = most_listed
        self._rules, self._letter = rules, rules.strategy or letter
        self._start, self._goal = start, goal
        self._barred = {*rules.obeyed(forbidden, goal), *([] if rules.revisits_start else [start])}
        self._estimate = functools.cache(lambda digits: rules.heuristic(digits, goal))
        self._closed: dict[Hashable, int] = {}
        self._listed: list[str] = []
        self._count = 0

    def answer(self) -> tuple[list[str], list[str]]:
        """The path, which is empty after a failure, and the expansions."""
        end = self._deepen() if self._letter == "I" else self._one_pass(_MAX_LISTED)
        return [node.digits for node in end.lineage()][::-1] if end else [], self._listed

    def _deepen(self) -> Node | None:
        rules = self._rules
        for depth_limit in range(rules.first_depth, LIMIT):
            if not rules.passes_share_closed:
                self._closed.clear()
            if not rules.lists_every_pass:
                self._listed.clear()
            if rules.limit_is_per_pass:
                self._count = 0
            if (end := self._one_pass(depth_limit)) or self._is_spent():
                return end
        return None

    def _is_spent(self) -> bool:
        return self._count >= self._rules.limit or len(self._listed) >= self._most_listed

    def _one_pass(self, depth_limit: int) -> Node | None:
        rules, root = self._rules, Node(self._start, self._rules.start_place, 0, None)
        fringe: list[tuple[object, Node]] = [(0, root)]
        joined = {rules.identity(root)}
        families = itertools.count()
        while fringe and not self._is_spent():
            node = heapq.heappop(fringe)[1]
            if self._is_duplicate(node):
                if rules.duplicates_are == "fatal":
                    break
                self._count += rules.duplicates_are != "dropped"
                self._listed += [node.digits] * (rules.duplicates_are == "listed")
                continue
            self._closed[rules.identity(node)] = node.depth
            self._count += 1
            self._listed.append(node.digits)
            if node.digits == self._goal:
                return node
            if self._letter == "H":
                fringe.clear()
            family = next(families)
            for number, child in enumerate(
                self._children(node) if node.depth < depth_limit else ()
            ):
                if rules.goal_test != "leaving" and child.digits == self._goal:
                    self._listed += [child.digits] * (rules.goal_test == "joining, listed")
                    return child
                if self._may_join(child, joined):
                    heapq.heappush(fringe, (self._priority(family, number, child), child))
        return None

    def _children(self, node: Node) -> list[Node]:
        rules = self._rules
        children, skipped = [], set()
        for digits, place in rules.neighbours(node.digits, rules.moves):
            if (place == node.place and place not in rules.repeatable) or place in skipped:
                continue
            if digits not in self._barred:
                children.append(Node(digits, place, node.depth + 1, node))
            elif rules.skips_after_forbidden == "digit":
                skipped.add(place)
            elif rules.skips_after_forbidden == "all":
                break
        if self._letter == "H" and not rules.climbs_down:
            return [c for c in children if self._estimate(c.digits) < self._estimate(node.digits)]
        return children

    def _is_duplicate(self, node: Node) -> bool:
        rules = self._rules
        if rules.duplicate_test == "ancestors":
            ancestors = itertools.islice(node.lineage(), 1, None)
            return any(
                node.digits == other.digits and node.place == other.place for other in ancestors
            )
        depth = (
            self._closed.get(rules.identity(node)) if rules.duplicate_test == "leaving" else None
        )
        return depth is not None and not (rules.reopens_shallower and node.depth < depth)

    def _may_join(self, child: Node, joined: set[Hashable]) -> bool:
        test = self._rules.duplicate_test
        if test == "joining":
            known = len(joined)
            joined.add(self._rules.identity(child))
            return len(joined) > known
        return test != "closed on joining" or self._rules.identity(child) not in self._closed

    def _priority(self, family: int, number: int, child: Node) -> object:
        if self._letter == "B":
            return family, number
        if self._letter in "DI":
            return -family, number
        cost = self._estimate(child.digits)
        if self._letter == "A":
            cost += self._rules.cost_so_far(child, self._estimate)
        return cost, self._rules.tie(family, number, child), family, number
