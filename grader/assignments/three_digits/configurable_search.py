"""A search that follows any `Rules`, used to work out what each known mistake prints.

With the default rules it agrees with the reference.
"""

import functools
import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from grader.assignments.three_digits.fringes import IN_ORDER, Entry
from grader.assignments.three_digits.judging.comparison import first_difference
from grader.assignments.three_digits.judging.outcomes import Ending, Outcome
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.trace import MOVES
from grader.assignments.three_digits.rules import Node, Rules, Task
from reference.three_digits import EXPANSION_LIMIT

# A search that goes on below duplicates could take for ever, so a pass stops after this many steps.
_MAX_STEPS, _MAX_STEPS_WITH_NO_DEPTH_LIMIT = 20_000, 1500
# IDS with a separate limit for each pass stops after this many times the limit in all.
_MAX_LIMITS_IN_ALL = 15
# This many expansions, counting from the first wrong one, are enough to recognise a mistake.
EXPANSIONS_TO_RECOGNISE = 40
# The expansions are compared with the expected ones in batches. A batch must be much smaller than
# EXPANSIONS_TO_RECOGNISE.
_COMPARISON_BATCH = 4


class Search:
    """Runs one search by some rules. Call `outcome` once to run it.

    To save time, give it the `expected` expansions. It then stops `lookahead` expansions after the
    first that differs from them. If `is_guided` is true, they are what a student's program printed,
    and a rule that leaves the search a choice makes the same choice as that program.
    """

    def __init__(
        self,
        rules: Rules,
        task: Task,
        expected: Sequence[str] | None = None,
        lookahead: int = EXPANSIONS_TO_RECOGNISE,
        *,
        is_guided: bool = True,
    ) -> None:
        self._rules, self._task, self._lookahead = rules, task, lookahead
        self._letter = rules.strategy or task.letter
        self._limit = rules.limit(task.limit)
        # Some mistakes would never end without these bounds.
        self._max_passes = max(task.limit, EXPANSION_LIMIT)
        self._max_listed = 4 * self._max_passes
        self._expected = expected if rules.lists_every_pass else None
        self._compared = 0
        self._guide = expected if is_guided and rules.follows_the_program else None
        if rules.may_give_up_early and self._guide is not None:
            is_long = len(self._guide) >= task.limit // len(MOVES)
            self._limit = min(task.limit, len(self._guide)) if is_long else task.limit
        self._backtracks = self._letter != "H" if rules.backtracks is None else rules.backtracks
        self._tests_on_push = rules.duplicate_test in ("on push", "expanded, on push")
        self._estimate = functools.cache(lambda digits: rules.heuristic(digits, task.goal))
        self._children = _ChildGenerator(rules, task, self._letter, self._estimate).of
        self._noticed_late = set(task.forbidden if rules.forbidden_are != "dropped" else ())
        self._recalls = rules.recalls_latest_depth or (
            rules.recalls_last_changed != "own" or rules.recalls_parent != "own"
        )
        self._generated: dict[str, list[Node]] = defaultdict(list)
        self._waiting: dict[str, list[Node]] = defaultdict(list)
        self._closed: dict[Hashable, int] = {}
        self._latest: dict[str, int | None] = {}
        self._listed: list[str] = []
        self._count = self._highest_cost = 0
        self._duplicates_left = float("inf")
        self._last_expanded: Node | None = None
        self._has_run_out = self._has_given_up = self._has_ended_on_a_duplicate = False
        self.after_duplicates: set[int] = set()
        """The indices of the expansions that came just after a duplicate left the fringe."""

    def stop_after(self, expansions: int) -> None:
        """Save time by stopping after this many expansions, unless the rules shorten the list."""
        if self._rules.cuts_list == "never" or expansions < self._task.limit:
            self._max_listed = expansions

    def stop_after_duplicates(self, count: int) -> None:
        """Give up after this many duplicates. With some mistakes, a search meets little else."""
        self._duplicates_left = count

    def outcome(self) -> Outcome:
        rules, limit = self._rules, self._task.limit
        end = self._iterative_deepening() if self._letter == "I" else self._one_pass()
        path, listed = self._path_to(end) if end else None, tuple(self._listed)
        is_cut_short = not end and len(listed) >= self._max_listed
        if len(listed) > limit:
            if rules.late_goal_fails:
                path = None
            if rules.cuts_list == "always" or (rules.cuts_list == "on failure" and not path):
                listed, is_cut_short = listed[:limit], False
        ending = Ending.UNKNOWN if is_cut_short else self._ending(path)
        if self.after_duplicates:
            ending |= Ending.MET_A_DUPLICATE
        if self._has_ended_on_a_duplicate:
            ending |= Ending.ON_A_DUPLICATE
        return Outcome(path, listed, ending)

    def _ending(self, path: States | None) -> Ending:
        if path:
            return Ending.GOAL
        if self._has_given_up:
            return Ending.GAVE_UP
        if not self._has_run_out or self._letter == "I":
            return Ending.LIMIT
        ending = Ending.DEAD_END
        legal_children = _ChildGenerator(self._rules, self._task, "B", self._estimate).of
        if self._last_expanded and not legal_children(self._last_expanded):
            ending |= Ending.ON_A_CHILDLESS_NODE
        return ending

    def _path_to(self, end: Node) -> States:
        if self._rules.recalls_parent == "own":
            return tuple(node.digits for node in end.path_to_start())[::-1]
        path, which = [end.digits], 0 if self._rules.recalls_parent == "first" else -1
        # Parents that are looked up by their digits can form a loop.
        while path[-1] != self._task.start and len(path) <= len(self._generated):
            parent = self._generated[path[-1]][which].parent
            path.append(parent.digits if parent else self._task.start)
        return tuple(path[::-1])

    def _compare_with(self, expected: Sequence[str]) -> None:
        """Check the latest expansions. If one is not as expected, set when to stop."""
        start, self._compared = self._compared, len(self._listed)
        wanted, listed = list(expected[start : self._compared]), self._listed[start:]
        if listed != wanted:
            stop = start + first_difference(wanted, listed) + self._lookahead
            # A list that will be cut back to the limit may differ only in what is never printed.
            if self._rules.cuts_list == "never" or stop + _COMPARISON_BATCH < self._task.limit:
                self._max_listed = min(self._max_listed, stop)
            self._expected = None

    def _iterative_deepening(self) -> Node | None:
        rules, expansions = self._rules, 0
        for depth_limit in range(rules.first_depth, self._max_passes, rules.depth_step):
            self._generated.clear()
            self._waiting.clear()
            self._latest = self._latest if rules.passes_share_closed else {}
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
        rules, listed = self._rules, self._listed
        limit = self._limit if rules.limit_stops_a_pass else float("inf")
        root = Node(self._task.start, rules.start_last_changed, 0, None)
        fringe: list[Entry] = [(0, root)]
        pushed = {rules.identity(root): 0}
        steps, skips_the_test = 0, False
        follows_ties = rules.any_tie_may_win and self._guide and rules.fringe is IN_ORDER
        may_err = rules.duplicate_test_may != "not err" or rules.start_is_always_duplicate
        is_endless = rules.duplicates_are == "searched" and self._letter != "I"
        max_steps = _MAX_STEPS_WITH_NO_DEPTH_LIMIT if is_endless else _MAX_STEPS
        while fringe and self._count < limit and len(listed) < self._max_listed:
            node: Node = (self._take_as_guided if follows_ties else rules.fringe.pop)(fringe)[-1]
            steps += 1
            if self._expected is not None and len(listed) >= self._compared + _COMPARISON_BATCH:
                self._compare_with(self._expected)
            node = self._as_recalled(node) if self._recalls and node.parent else node
            if node.digits in self._noticed_late:
                self._count += 1
                listed += [node.digits] if rules.forbidden_are == "listed" else []
                continue
            identity = rules.identity(node)
            is_new = identity not in self._closed or skips_the_test
            is_new = is_new or not self._is_duplicate(node, self._closed[identity], depth_limit)
            if self._seems_new(node, is_new) if may_err else is_new:
                skips_the_test = False
                is_goal = self._is_goal(node, depth_limit)
                if not (fringe or rules.takes_the_last_node or is_goal) and node.parent:
                    break
                self._expand(node, identity, depth_limit)
                if is_goal:
                    return node
            elif rules.duplicates_are == "fatal" or steps > max_steps:
                self._has_given_up = True
                break
            else:
                self._record_duplicate(node)
                skips_the_test = not rules.tests_after_a_duplicate
                if rules.duplicates_are != "searched":
                    continue
            if node.depth < depth_limit:
                if found := self._add_children(node, steps, fringe, pushed):
                    return found
            elif rules.closes_past_depth:
                self._closed |= {rules.identity(child): 0 for child in self._children(node)}
        self._has_run_out = self._count < limit
        self._has_ended_on_a_duplicate |= not fringe and len(listed) in self.after_duplicates
        return None

    def _next_in_guide(self, ahead: int = 0) -> str | None:
        """Return the state that the program listed next, or `ahead` places after that."""
        index = len(self._listed) + ahead
        return self._guide[index] if self._guide and index < len(self._guide) else None

    def _take_as_guided(self, fringe: list[Entry]) -> Entry:
        """Take the node that the program listed next, if it is among the cheapest."""
        wanted, following, cost = self._next_in_guide(), self._next_in_guide(1), fringe[0][0]
        ties = [entry for entry in fringe if entry[0] == cost and entry[-1].digits == wanted]
        if not ties:
            return heapq.heappop(fringe)

        def likelihood(tie: Entry) -> tuple[bool, bool, Entry]:
            """Prefer a new node, then one that leads to the following state, then the newest."""
            leads_on = any(child.digits == following for child in self._children(tie[-1]))
            return self._rules.identity(tie[-1]) not in self._closed, leads_on, tie

        entry = max(ties, key=likelihood)
        fringe[:] = [other for other in fringe if other is not entry]
        heapq.heapify(fringe)
        return entry

    def _seems_new(self, node: Node, is_new: bool) -> bool:
        """Return True if a faulty test for duplicates would take this node for a new one.

        It goes wrong where the student's list does, or at every chance if there is no such list.
        """
        rules, is_listed_next = self._rules, node.digits == self._next_in_guide()
        if rules.start_is_always_duplicate and node.parent and node.digits == self._task.start:
            return False
        if rules.duplicate_test_may == "pass a duplicate":
            return is_new or is_listed_next or self._guide is None
        if rules.duplicate_test_may == "drop a namesake" and node.digits in self._latest:
            return is_new and is_listed_next
        return is_new

    def _is_goal(self, node: Node, depth_limit: float) -> bool:
        if node.digits != self._task.goal or not (node.parent or self._rules.tests_start):
            return False
        return node.depth < depth_limit or self._rules.tests_deepest

    def _as_recalled(self, node: Node) -> Node:
        """Return the node as it looks to a program that stores nodes under their digits alone."""
        rules, namesakes = self._rules, self._generated[node.digits]
        if rules.recalls_latest_depth and namesakes:
            node = node._replace(depth=namesakes[-1].depth)
        if rules.recalls_last_changed == "own" or not namesakes:
            return node
        recalled = namesakes[-1 if rules.recalls_last_changed == "latest" else 0]
        if rules.recalls_last_changed == "in turn":
            recalled = self._waiting[node.digits].pop(0)
        return node._replace(last_changed=recalled.last_changed)

    def _expand(self, node: Node, identity: Hashable, depth_limit: float) -> None:
        rules = self._rules
        self._last_expanded = node
        if node.depth < depth_limit or rules.closes_deepest:
            self._closed[identity] = node.depth
        self._latest[node.digits] = node.last_changed
        if node.depth == depth_limit and not rules.lists_deepest and node.digits != self._task.goal:
            return
        if not (node.parent or rules.lists_start_again) and self._listed:
            return
        self._count += not rules.counts_generated
        if not (rules.lists_generated and node.parent):
            self._listed.append(node.digits)

    def _add_children(
        self, node: Node, step: int, fringe: list[Entry], pushed: dict[Hashable, int]
    ) -> Node | None:
        """Add a node's children to the fringe. Return the goal, if the rules test for it here."""
        rules, goal = self._rules, self._task.goal
        if not self._backtracks:
            fringe.clear()
        # Without a heuristic, the fringe is a queue or a stack.
        is_informed = self._letter in "GAH"
        order = step if self._letter == "B" else -step
        for index, child in enumerate(self._children(node)):
            if self._tests_on_push and not self._may_push(child, pushed):
                continue
            if self._recalls:
                self._generated[child.digits].append(child)
                self._waiting[child.digits].append(child)
            if child.digits == goal and rules.goal_test != "on pop":
                if rules.goal_test == "on push, listed":
                    self._listed.append(goal)
                return child
            entry: Entry = (order, index, child)
            if is_informed:
                entry = self._informed_entry(step, index, child)
            if rules.loses_costliest:
                # No later node can cost more than the first that joined an empty fringe.
                self._highest_cost = self._highest_cost if fringe else entry[0]
                if entry[0] > self._highest_cost:
                    continue
            rules.fringe.push(fringe, entry)
            self._count += rules.counts_generated
            if rules.lists_generated:
                self._listed.append(child.digits)
        return None

    def _record_duplicate(self, node: Node) -> None:
        self.after_duplicates.add(len(self._listed))
        self._duplicates_left -= 1
        if not self._duplicates_left:
            self._max_listed = len(self._listed)
        is_listed = self._rules.duplicates_are == "listed"
        if is_listed or self._rules.counts_duplicates:
            self._count += 1
        if is_listed:
            self._listed.append(node.digits)

    def _is_duplicate(self, node: Node, closed_depth: int, depth_limit: float) -> bool:
        """Test a node as it leaves the fringe, given that an equal one has been expanded."""
        rules = self._rules
        if rules.duplicate_test not in ("on pop", "ancestors", "latest"):
            return False
        if node.depth == depth_limit and not rules.deepest_can_be_duplicate:
            return False
        if rules.duplicate_test == "ancestors":
            return _repeats_an_ancestor(node, rules)
        if rules.duplicate_test == "latest":
            return self._latest.get(node.digits, -1) == node.last_changed
        if not rules.childless_duplicates and not self._children(node):
            return False
        return not (rules.reopens_shallower and node.depth < closed_depth)

    def _may_push(self, child: Node, pushed: dict[Hashable, int]) -> bool:
        """Test a node before it joins the fringe, and keep `pushed` up to date."""
        rules, identity = self._rules, self._rules.identity(child)
        if rules.duplicate_test != "on push":
            return identity not in self._closed
        if identity in pushed and not (rules.reopens_shallower and child.depth < pushed[identity]):
            return False
        pushed[identity] = child.depth
        return True

    def _informed_entry(self, parent_number: int, index: int, child: Node) -> Entry:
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
        self._must_improve = letter == "H" and rules.hill_takes_worse != "always"
        self._repeats = rules.may_only_not_undo or bool(rules.repeatable)
        self._avoided = set(rules.avoided(task.forbidden, task.goal))
        if rules.forbidden_are != "dropped":
            self._avoided.clear()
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
            elif rules.stops_at_last_changed:
                break
        if meets_forbidden and not rules.hill_sees_forbidden:
            children = self._without_forbidden(node, children)
        return self._for_hill_climbing(node, children) if self._must_improve else children

    def _for_hill_climbing(self, node: Node, children: list[Node]) -> list[Node]:
        rules, current = self._rules, self._estimate(node.digits)
        if rules.hill_takes_worse == "at the start" and node.parent is None:
            return children
        if rules.hill_takes_worse == "and stops":
            has_worsened = node.parent and current > self._estimate(node.parent.digits)
            return [] if has_worsened else children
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
