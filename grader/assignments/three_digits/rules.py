"""The rules of the search as settings, so that a mistake can be written as a change to one."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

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
    may_only_not_undo: bool = False
    """A digit may change twice in a row, if it does not go back."""
    avoided: Callable[[tuple[str, ...], str], tuple[str, ...]] = lambda forbidden, goal: forbidden
    """The forbidden states that the search really avoids."""
    identity: Callable[[Node], Hashable] = lambda node: node[:2]
    """What two nodes must share to be duplicates."""
    duplicate_test: DuplicateTest = "on pop"
    duplicates_are: Literal["dropped", "listed", "counted", "fatal", "searched"] = "dropped"
    childless_duplicates: bool = True
    """Whether a node with no children can be a duplicate."""
    revisits_start: bool = True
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
    sorts_whole_fringe: bool = True
    """If not, a node's children are sorted among themselves, and go before all other nodes."""
    loses_costliest: bool = False
    backtracks: bool | None = None
    """By default every strategy does but hill-climbing."""
    tie: Callable[[int, int, Node], object] = lambda parent, child, node: (-parent, -child)
    """Orders nodes of equal cost, given the parent's expansion number and the child's index."""
    hill_takes_worse: bool = False
    hill_sees_forbidden: bool = False
    limit: Callable[[int], int] = lambda limit: limit
    """The expansion limit that the search uses, given the course's."""
    limit_is_per_pass: bool = False
    limit_stops_a_pass: bool = True
    first_depth: int = 0
    depth_step: int = 1
    closes_past_depth: bool = False
    lists_deepest: bool = True
    """Whether IDS lists the nodes at its depth limit."""
    lists_generated: bool = False
    passes_share_closed: bool = False
    lists_every_pass: bool = True
