"""The rules of the search as settings, so that a mistake can be written as a change to one."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Literal, NamedTuple

from grader.assignments.three_digits.fringes import IN_ORDER, Fringe
from grader.assignments.three_digits.judging.trace import MOVES, Move, distance, neighbours


class Task(NamedTuple):
    """One search that a program is asked to run."""

    letter: str
    start: str
    goal: str
    forbidden: tuple[str, ...]
    """In the order of the input file."""
    limit: int


class Node(NamedTuple):
    digits: str
    last_changed: int | None
    depth: int
    parent: "Node | None"

    def path_to_start(self) -> Iterator["Node"]:
        """This node, then its parent, and so on."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


DuplicateTest = Literal["on pop", "on push", "expanded, on push", "ancestors", "latest", "never"]
"""When and against what a node is tested.

"on pop" and "expanded, on push" test it against the expanded nodes, and "on push" against every
node that has been added to the fringe. "latest" tests it against the last expansion of its digits.
"""


@dataclass(frozen=True)
class Rules:
    """The defaults are the handout's rules."""

    strategy: str | None = None
    """Run this strategy, whichever is asked for."""
    moves: tuple[Move, ...] = MOVES
    neighbours: Callable[[str, tuple[Move, ...]], Iterable[tuple[str, int]]] = neighbours
    start_last_changed: int | None = None
    repeatable: tuple[int, ...] = ()
    """The digits that may change twice in a row."""
    stops_at_last_changed: bool = False
    """Whether the digits to the right of the one that may not change are left out too."""
    may_only_not_undo: bool = False
    """A digit may change twice in a row, if it does not go back."""
    avoided: Callable[[tuple[str, ...], str], tuple[str, ...]] = lambda forbidden, goal: forbidden
    """The forbidden states that the search really avoids."""
    identity: Callable[[Node], Hashable] = lambda node: node[:2]
    """What two nodes must share to be duplicates."""
    duplicate_test: DuplicateTest = "on pop"
    duplicates_are: Literal["dropped", "listed", "fatal", "searched"] = "dropped"
    counts_duplicates: bool = False
    tests_after_a_duplicate: bool = True
    """Whether the node that follows a dropped duplicate is tested too."""
    recalls_last_changed: Literal["own", "first", "latest", "in turn"] = "own"
    """Whose last-changed digit a node gets, of all that were generated with its digits."""
    recalls_parent: Literal["own", "first", "latest"] = "own"
    """Whose parent a node has in the path, of all that were generated with its digits."""
    recalls_latest_depth: bool = False
    """Whether A* takes a parent's g from the latest node that was generated with its digits."""
    childless_duplicates: bool = True
    """Whether a node with no children can be a duplicate."""
    revisits_start: bool = True
    start_is_always_duplicate: bool = False
    reopens_shallower: bool = False
    goal_test: Literal["on pop", "on push", "on push, listed"] = "on pop"
    tests_start: bool = True
    """Whether the start is tested against the goal."""
    heuristic: Callable[[str, str], int] = distance
    cost_so_far: Callable[[Node, Callable[[str], int]], int] = lambda node, estimate: node.depth
    skips_after_forbidden: Literal["nothing", "digit", "all"] = "nothing"
    """Which of the later children are lost after a forbidden one."""
    keeps_forbidden: Literal["none", "of the start", "after another"] = "none"
    """Which forbidden children are kept after all."""
    forbidden_are: Literal["dropped", "listed", "counted"] = "dropped"
    """Says what becomes of forbidden states. Unless they are dropped, they join the fringe."""
    fringe: Fringe = IN_ORDER
    takes_the_last_node: bool = True
    """False for a program that gives up, without expanding it, on taking the fringe's last node."""
    sorts_whole_fringe: bool = True
    """If not, a node's children are sorted among themselves, and go before all other nodes."""
    loses_costliest: bool = False
    backtracks: bool | None = None
    """By default every strategy does but hill-climbing."""
    tie: Callable[[int, int, Node], object] = lambda parent, child, node: (-parent, -child)
    """Orders nodes of equal cost, given the parent's expansion number and the child's index."""
    hill_takes_worse: Literal["never", "always", "at the start", "and stops"] = "never"
    hill_sees_forbidden: bool = False
    limit: Callable[[int], int] = lambda limit: limit
    """The expansion limit that the search uses, given the course's."""
    limit_is_per_pass: bool = False
    limit_stops_a_pass: bool = True
    counts_generated: bool = False
    """Whether the limit is on the nodes that join the fringe, and not on those expanded."""
    cuts_list: Literal["never", "on failure", "always"] = "never"
    """Says on which endings the program shortens its printed expansions to the course's limit."""
    late_goal_fails: bool = False
    """Whether a goal that is found past the course's limit is reported as a failure."""
    first_depth: int = 0
    depth_step: int = 1
    closes_past_depth: bool = False
    lists_deepest: bool = True
    """Whether IDS lists the nodes at its depth limit."""
    closes_deepest: bool = True
    """Whether a node at the depth limit makes later nodes duplicates."""
    deepest_can_be_duplicate: bool = True
    tests_deepest: bool = True
    """Whether a node at the depth limit is tested against the goal."""
    lists_start_again: bool = True
    """Whether IDS lists the start in every pass, and not only in the first."""
    lists_generated: bool = False
    passes_share_closed: bool = False
    lists_every_pass: bool = True

    # With one of the next rules, a search does whichever allowed thing the program's list shows.
    # That recognises a broken rule, however it is broken.
    any_tie_may_win: bool = False
    duplicate_test_may: Literal["not err", "pass a duplicate", "drop a namesake"] = "not err"
    """The error that the test for duplicates may make.

    A namesake is a new node that only shares its digits with one that has been expanded.
    """
    may_give_up_early: bool = False

    @property
    def follows_the_program(self) -> bool:
        errs = self.duplicate_test_may != "not err"
        return self.any_tie_may_win or errs or self.may_give_up_early


LIMIT_RULES = frozenset(
    {"limit", "limit_is_per_pass", "limit_stops_a_pass", "counts_duplicates", "counts_generated"}
    | {"cuts_list", "late_goal_fails"}
)
"""The rules that decide only when a search gives up."""


def changes_in(rules: Rules) -> dict[str, object]:
    """Return the rules that differ from the handout's, by name."""
    changes = {}
    for rule in fields(Rules):
        if getattr(rules, rule.name) != rule.default:
            changes[rule.name] = getattr(rules, rule.name)
    return changes
