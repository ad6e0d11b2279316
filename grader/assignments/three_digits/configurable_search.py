"""A search that follows any `Rules`, used to work out what each known mistake prints.

With the default rules it agrees with the reference.
"""

import functools
import heapq
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from grader.assignments.three_digits.judging.comparison import first_difference
from grader.assignments.three_digits.judging.output import Answer
from grader.assignments.three_digits.rules import Node, Rules, Task
from reference.three_digits import EXPANSION_LIMIT

# A search that goes on below duplicates could take for ever, so a pass stops after this many steps.
_MAX_STEPS = 20_000
# IDS with a separate limit for each pass stops after this many times the limit in all.
_MAX_LIMITS_IN_ALL = 15
# This many expansions, from the first wrong one on, are enough to recognise a mistake.
TELLING_EXPANSIONS = 40
# The expansions are compared with the right ones in batches. A batch must be much smaller than
# TELLING_EXPANSIONS.
_COMPARISON_BATCH = 4
_Entry = tuple[Any, ...]
"""An entry of the fringe: the parts of its priority, then the node. The lowest leaves first."""


class Search:
    """One search. Call `answer` once to run it.

    If it is given the `right` expansions, it saves time by stopping `telling` expansions after its
    first wrong one.
    """

    def __init__(
        self,
        rules: Rules,
        task: Task,
        right: Sequence[str] | None = None,
        telling: int = TELLING_EXPANSIONS,
    ) -> None:
        self._rules, self._task, self._telling = rules, task, telling
        self._letter = rules.strategy or task.letter
        self._limit = rules.limit(task.limit)
        # Some mistakes would never end without these bounds.
        self._max_passes = max(task.limit, EXPANSION_LIMIT)
        self._max_listed = 4 * self._max_passes
        self._right = right if rules.lists_every_pass else None
        self._compared = 0
        self._backtracks = self._letter != "H" if rules.backtracks is None else rules.backtracks
        self._tests_on_push = rules.duplicate_test in ("on push", "expanded, on push")
        self._estimate = functools.cache(lambda digits: rules.heuristic(digits, task.goal))
        self._children = _ChildGenerator(rules, task, self._letter, self._estimate).of
        self._closed: dict[Hashable, int] = {}
        self._latest: dict[str, int | None] = {}
        self._listed: list[str] = []
        self._count = 0
        self.after_duplicates: set[int] = set()
        """The indices of the expansions that came just after a duplicate left the fringe."""

    def answer(self) -> Answer:
        end = self._iterative_deepening() if self._letter == "I" else self._one_pass()
        path = tuple(node.digits for node in end.path_to_start())[::-1] if end else None
        return Answer(path, tuple(self._listed))

    @property
    def was_cut_short(self) -> bool:
        """Return True if we stopped the search before its own rules would have."""
        return len(self._listed) >= self._max_listed

    def _compare_with(self, right: Sequence[str]) -> None:
        """Compare the latest expansions with the right ones. If one differs, set when to stop."""
        start, self._compared = self._compared, len(self._listed)
        wanted, listed = list(right[start : self._compared]), self._listed[start:]
        if listed != wanted:
            self._max_listed = start + first_difference(wanted, listed) + self._telling
            self._right = None

    def _iterative_deepening(self) -> Node | None:
        rules, expansions = self._rules, 0
        for depth_limit in range(rules.first_depth, self._max_passes, rules.depth_step):
            if not rules.passes_share_closed:
                self._closed.clear()
            if not rules.lists_every_pass:
                self._listed.clear()
            if rules.limit_is_per_pass:
                self._count = 0
            end = self._one_pass(depth_limit)
            # With a limit for each pass and only the last one listed, nothing else would end it.
            if rules.limit_is_per_pass:
                expansions += self._count
            if not end and expansions > _MAX_LIMITS_IN_ALL * self._max_passes:
                return None
            if end or self._count >= self._limit or len(self._listed) >= self._max_listed:
                return end
        return None

    def _one_pass(self, depth_limit: float = float("inf")) -> Node | None:
        """Search from the start, and return the goal's node if it is found."""
        rules, goal = self._rules, self._task.goal
        limit = self._limit if rules.limit_stops_a_pass else float("inf")
        root = Node(self._task.start, rules.start_last_changed, 0, None)
        fringe: list[_Entry] = [(0, root)]
        pushed = {rules.identity(root)}
        steps = 0
        while fringe and self._count < limit and len(self._listed) < self._max_listed:
            node: Node = heapq.heappop(fringe)[-1]
            steps += 1
            if self._right is not None and len(self._listed) >= self._compared + _COMPARISON_BATCH:
                self._compare_with(self._right)
            identity = rules.identity(node)
            if identity not in self._closed or not self._is_duplicate(node, self._closed[identity]):
                self._closed[identity] = node.depth
                self._expand(node, depth_limit)
                if node.digits == goal and (node.parent or rules.tests_start):
                    return node
            elif rules.duplicates_are == "fatal" or steps > _MAX_STEPS:
                break
            elif rules.duplicates_are != "searched":
                self._record_duplicate(node)
                continue
            if node.depth < depth_limit:
                if found := self._add_children(node, steps, fringe, pushed):
                    return found
            elif rules.closes_past_depth:
                self._closed |= {rules.identity(child): 0 for child in self._children(node)}
        return None

    def _expand(self, node: Node, depth_limit: float) -> None:
        rules = self._rules
        self._latest[node.digits] = node.last_changed
        if node.depth == depth_limit and not rules.lists_deepest and node.digits != self._task.goal:
            return
        self._count += 1
        if not (rules.lists_generated and node.parent):
            self._listed.append(node.digits)

    def _add_children(
        self, node: Node, step: int, fringe: list[_Entry], pushed: set[Hashable]
    ) -> Node | None:
        """Add a node's children to the fringe. Return the goal, if the rules test for it here."""
        rules, goal = self._rules, self._task.goal
        if not self._backtracks:
            fringe.clear()
        # Without a heuristic, the fringe is a queue or a stack.
        is_informed = self._letter in "GAH"
        order = step if self._letter == "B" else -step
        for index, child in enumerate(self._children(node)):
            if child.digits == goal and rules.goal_test != "on pop":
                if rules.goal_test == "on push, listed":
                    self._listed.append(goal)
                return child
            if self._tests_on_push and not self._may_push(child, pushed):
                continue
            entry: _Entry = (order, index, child)
            if is_informed:
                entry = self._informed_entry(step, index, child)
            if rules.loses_costliest and fringe and entry[0] > max(fringe)[0]:
                continue
            heapq.heappush(fringe, entry)
            if rules.lists_generated:
                self._listed.append(child.digits)
        return None

    def _record_duplicate(self, node: Node) -> None:
        self.after_duplicates.add(len(self._listed))
        if self._rules.duplicates_are != "dropped":
            self._count += 1
        if self._rules.duplicates_are == "listed":
            self._listed.append(node.digits)

    def _is_duplicate(self, node: Node, closed_depth: int) -> bool:
        """Test a node as it leaves the fringe, given that an equal one has been expanded."""
        rules = self._rules
        if rules.duplicate_test not in ("on pop", "ancestors", "latest"):
            return False
        if rules.duplicate_test == "ancestors":
            return _repeats_an_ancestor(node, rules)
        if rules.duplicate_test == "latest":
            return self._latest[node.digits] == node.last_changed
        if not rules.childless_duplicates and not self._children(node):
            return False
        return not (rules.reopens_shallower and node.depth < closed_depth)

    def _may_push(self, child: Node, pushed: set[Hashable]) -> bool:
        """Test a node before it joins the fringe, and keep `pushed` up to date."""
        if self._rules.duplicate_test == "on push":
            identity = self._rules.identity(child)
            is_new = identity not in pushed
            pushed.add(identity)
            return is_new
        return self._rules.identity(child) not in self._closed

    def _informed_entry(self, parent_number: int, index: int, child: Node) -> _Entry:
        rules = self._rules
        cost = self._estimate(child.digits)
        if self._letter == "A":
            cost += rules.cost_so_far(child, self._estimate)
        entry = (cost, rules.tie(parent_number, index, child), parent_number, index, child)
        return entry if rules.sorts_whole_fringe else (-parent_number, *entry)


class _ChildGenerator:
    """Generates a node's children by the rules, in the order in which they join the fringe."""

    def __init__(
        self, rules: Rules, task: Task, letter: str, estimate: Callable[[str], int]
    ) -> None:
        self._rules, self._estimate = rules, estimate
        self._must_improve = letter == "H" and not rules.hill_takes_worse
        self._repeats = rules.may_only_not_undo or bool(rules.repeatable)
        self._avoided = set(rules.avoided(task.forbidden, task.goal))
        if not rules.revisits_start:
            self._avoided.add(task.start)

    def of(self, node: Node) -> list[Node]:
        rules = self._rules
        digits, last_changed, depth, _ = node
        children, meets_forbidden = [], False
        for child, place in rules.neighbours(digits, rules.moves):
            if place != last_changed or (self._repeats and self._may_repeat(node, child, place)):
                # Node(...) would take twice as long, and most of a search is spent here.
                children.append(tuple.__new__(Node, (child, place, depth + 1, node)))
                if child in self._avoided:
                    meets_forbidden = True
        if meets_forbidden and not rules.hill_sees_forbidden:
            children = self._without_forbidden(node, children)
        if not self._must_improve:
            return children
        current = self._estimate(node.digits)
        better = [child for child in children if self._estimate(child.digits) < current]
        is_blocked = rules.hill_sees_forbidden and better and better[-1].digits in self._avoided
        return [] if is_blocked else better

    def _may_repeat(self, node: Node, digits: str, place: int) -> bool:
        if self._rules.may_only_not_undo:
            return node.parent is None or digits != node.parent.digits
        return place in self._rules.repeatable

    def _without_forbidden(self, node: Node, children: list[Node]) -> list[Node]:
        rules = self._rules
        if rules.keeps_forbidden == "of the start" and node.parent is None:
            return children
        kept, skipped_place, was_removed = [], None, False
        for child in children:
            # This imitates removing from a list while looping over it, which skips the next item.
            is_passed_over = was_removed and rules.keeps_forbidden == "after another"
            was_removed = child.digits in self._avoided and not is_passed_over
            if not was_removed:
                if child.last_changed != skipped_place:
                    kept.append(child)
            elif rules.skips_after_forbidden == "digit":
                skipped_place = child.last_changed
            elif rules.skips_after_forbidden == "all":
                break
        return kept


def _repeats_an_ancestor(node: Node, rules: Rules) -> bool:
    identity, ancestor = rules.identity(node), node.parent
    while ancestor:
        if rules.identity(ancestor) == identity:
            return True
        ancestor = ancestor.parent
    return False
