"""Generates a node's children by any `Rules`."""

from collections.abc import Callable

from grader.assignments.three_digits.rules import Node, Rules, Task


class Children:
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
            # Removing from a list while looping over it passes over the next item.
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
