"""One general search. A strategy is a choice of fringe."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

State = TypeVar("State", bound=Hashable)


@dataclass(slots=True, eq=False)
class Node(Generic[State]):
    """A state, with a link to the node that generated it."""

    state: State
    parent: "Node[State] | None" = None
    depth: int = 0

    def path(self) -> list[State]:
        """The states from the start to this node."""
        states = []
        node: Node[State] | None = self
        while node is not None:
            states.append(node.state)
            node = node.parent
        return states[::-1]


class Fringe(Protocol[State]):
    """The open list: nodes that have been generated and wait to be expanded."""

    def add(self, siblings: list[Node[State]]) -> None: ...

    def pop(self) -> Node[State]: ...

    def __len__(self) -> int: ...


def search(
    start: State, children: Callable[[State], Iterable[State]], fringe: Fringe[State]
) -> Iterator[Node[State]]:
    """Yield nodes in the order of their expansion. The caller stops at its goal or its limit."""
    closed: set[State] = set()
    fringe.add([Node(start)])
    while fringe:
        node = fringe.pop()
        if node.state in closed:
            continue
        closed.add(node.state)
        yield node
        fringe.add([Node(child, node, node.depth + 1) for child in children(node.state)])


class Queue(Generic[State]):
    """First in, first out."""

    def __init__(self) -> None:
        self._nodes: deque[Node[State]] = deque()

    def add(self, siblings: list[Node[State]]) -> None:
        self._nodes.extend(siblings)

    def pop(self) -> Node[State]:
        return self._nodes.popleft()

    def __len__(self) -> int:
        return len(self._nodes)


class Stack(Queue[State]):
    """Last in, first out, but siblings keep their order. Drops nodes past the depth limit."""

    def __init__(self, depth_limit: float = float("inf")) -> None:
        super().__init__()
        self._depth_limit = depth_limit

    def add(self, siblings: list[Node[State]]) -> None:
        self._nodes.extendleft(
            node for node in reversed(siblings) if node.depth <= self._depth_limit
        )


class Cheapest(Generic[State]):
    """The cheapest node leaves first. Among equals, the one added last wins."""

    def __init__(self, cost: Callable[[Node[State]], int]) -> None:
        self._cost = cost
        self._heap: list[tuple[int, int, Node[State]]] = []
        self._countdown = itertools.count(0, -1)

    def add(self, siblings: list[Node[State]]) -> None:
        for node in siblings:
            heapq.heappush(self._heap, (self._cost(node), next(self._countdown), node))

    def pop(self) -> Node[State]:
        return heapq.heappop(self._heap)[-1]

    def __len__(self) -> int:
        return len(self._heap)


class Improving(Cheapest[State]):
    """For hill-climbing: holds only the last node's children that are cheaper than it."""

    def add(self, siblings: list[Node[State]]) -> None:
        self._heap.clear()
        super().add([node for node in siblings if self._improves(node)])

    def _improves(self, node: Node[State]) -> bool:
        return node.parent is None or self._cost(node) < self._cost(node.parent)
