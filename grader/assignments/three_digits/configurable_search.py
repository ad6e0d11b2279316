"""A search that follows any `Rules`. With the default rules, it agrees with the reference."""

import functools
import heapq
from collections.abc import Hashable
from typing import NamedTuple

from grader.assignments.three_digits.rules import Node, Rules
from reference.three_digits import EXPANSION_LIMIT


class Task(NamedTuple):
    """One search that a program is asked to run."""

    letter: str
    start: str
    goal: str
    forbidden: tuple[str, ...]
    """In the order of the input file."""
    limit: int


class Search:
    """Runs once. It stops after listing `max_listed` expansions, if that is given."""

    def __init__(self, rules: Rules, task: Task, max_listed: int | None = None) -> None:
        self._rules, self._task = rules, task
        self._letter = rules.strategy or task.letter
        self._limit = rules.limit(task.limit)
        # Some mistakes would never end without these bounds.
        self._max_passes = max(task.limit, EXPANSION_LIMIT)
        self._max_listed = max_listed or 4 * self._max_passes
        self._avoided = set(rules.avoided(task.forbidden, task.goal))
        if not rules.revisits_start:
            self._avoided.add(task.start)
        self._estimate = functools.cache(lambda digits: rules.heuristic(digits, task.goal))
        self._closed: dict[Hashable, int] = {}
        self._listed: list[str] = []
        self._count = 0

    def answer(self) -> tuple[list[str], list[str]]:
        """The path, which is empty after a failure, and the expansions."""
        end = self._iterative_deepening() if self._letter == "I" else self._one_pass()
        if end is None:
            return [], self._listed
        return [node.digits for node in end.path_to_start()][::-1], self._listed

    def _iterative_deepening(self) -> Node | None:
        rules = self._rules
        for depth_limit in range(rules.first_depth, self._max_passes):
            if not rules.passes_share_closed:
                self._closed.clear()
            if not rules.lists_every_pass:
                self._listed.clear()
            if rules.limit_is_per_pass:
                self._count = 0
            end = self._one_pass(depth_limit)
            if end or self._is_at_limit():
                return end
        return None

    def _is_at_limit(self) -> bool:
        return self._count >= self._limit or len(self._listed) >= self._max_listed

    def _one_pass(self, depth_limit: float = float("inf")) -> Node | None:
        """Searches from the start. Returns the goal's node, if it is found."""
        rules, goal = self._rules, self._task.goal
        root = Node(self._task.start, rules.start_last_changed, 0, None)
        fringe: list[tuple[object, Node]] = [(0, root)]
        pushed = {rules.identity(root)}
        while fringe and not self._is_at_limit():
            node = heapq.heappop(fringe)[1]
            if self._is_duplicate(node):
                if rules.duplicates_are == "fatal":
                    break
                self._record_duplicate(node)
                continue
            self._closed[rules.identity(node)] = node.depth
            self._count += 1
            self._listed.append(node.digits)
            if node.digits == goal:
                return node
            if self._letter == "H":
                fringe.clear()
            if node.depth >= depth_limit:
                continue
            for index, child in enumerate(self._children(node)):
                if rules.goal_test != "on pop" and child.digits == goal:
                    if rules.goal_test == "on push, listed":
                        self._listed.append(goal)
                    return child
                if self._may_push(child, pushed):
                    heapq.heappush(fringe, (self._priority(self._count, index, child), child))
        return None

    def _record_duplicate(self, node: Node) -> None:
        if self._rules.duplicates_are != "dropped":
            self._count += 1
        if self._rules.duplicates_are == "listed":
            self._listed.append(node.digits)

    def _children(self, node: Node) -> list[Node]:
        rules = self._rules
        children, skipped = [], set()
        for digits, place in rules.neighbours(node.digits, rules.moves):
            if (place == node.last_changed and place not in rules.repeatable) or place in skipped:
                continue
            if digits not in self._avoided:
                children.append(Node(digits, place, node.depth + 1, node))
            elif rules.skips_after_forbidden == "digit":
                skipped.add(place)
            elif rules.skips_after_forbidden == "all":
                break
        if self._letter == "H" and not rules.hill_takes_worse:
            current = self._estimate(node.digits)
            return [child for child in children if self._estimate(child.digits) < current]
        return children

    def _is_duplicate(self, node: Node) -> bool:
        """The test that is made when a node leaves the fringe."""
        rules = self._rules
        if rules.duplicate_test not in ("on pop", "ancestors"):
            return False
        closed_depth = self._closed.get(rules.identity(node))
        if closed_depth is None:
            return False
        if rules.duplicate_test == "ancestors":
            return _repeats_an_ancestor(node)
        return not (rules.reopens_shallower and node.depth < closed_depth)

    def _may_push(self, child: Node, pushed: set[Hashable]) -> bool:
        """The test that is made before a node joins the fringe. It keeps `pushed` up to date."""
        if self._rules.duplicate_test == "on push":
            identity = self._rules.identity(child)
            is_new = identity not in pushed
            pushed.add(identity)
            return is_new
        if self._rules.duplicate_test == "expanded, on push":
            return self._rules.identity(child) not in self._closed
        return True

    def _priority(self, parent_number: int, index: int, child: Node) -> object:
        """The node with the lowest priority leaves the fringe first."""
        if self._letter == "B":
            return parent_number, index
        if self._letter in "DI":
            return -parent_number, index
        cost = self._estimate(child.digits)
        if self._letter == "A":
            cost += self._rules.cost_so_far(child, self._estimate)
        return cost, self._rules.tie(parent_number, index, child), parent_number, index


def _repeats_an_ancestor(node: Node) -> bool:
    digits, last_changed, _, ancestor = node
    while ancestor:
        if ancestor.digits == digits and ancestor.last_changed == last_changed:
            return True
        ancestor = ancestor.parent
    return False
