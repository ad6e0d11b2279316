"""The functions that the known mistakes put in place of the right ones."""

from collections.abc import Callable

from grader.assignments.three_digits.judging.moves import Move, distance, neighbours
from grader.assignments.three_digits.rules import Node


def digits_only(node: Node) -> str:
    return node.digits


def oldest_first(parent: int, child: int, node: Node) -> object:
    return parent, child


def first_child_first(parent: int, child: int, node: Node) -> object:
    return -parent, child


def deepest_first(parent: int, child: int, node: Node) -> object:
    return -node.depth, -parent, -child


def with_carry(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """The neighbours if the state is treated as one number, so that 019 leads to 020."""
    children = []
    for place, step in moves:
        number = int(digits) + step * 10 ** (2 - place)
        if 0 <= number <= 999:
            children.append((f"{number:03}", place))
    return children


def never_reaching(digit: str, digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    return [(child, place) for child, place in neighbours(digits, moves) if child[place] != digit]


def all_but_the_goal(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return tuple(state for state in forbidden if state != goal)


def only_a_lone_state(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return forbidden if len(forbidden) == 1 else ()


def distance_from_start(node: Node, estimate: Callable[[str], int]) -> int:
    *_, start = node.path_to_start()
    return distance(node.digits, start.digits)


def parents_f_plus_one(node: Node, estimate: Callable[[str], int]) -> int:
    total = sum(1 + estimate(earlier.digits) for earlier in node.path_to_start())
    return total - estimate(node.digits)


def digits_that_differ(state: str, goal: str) -> int:
    return sum(map(str.__ne__, state, goal))


def signed_distance(state: str, goal: str) -> int:
    return sum(state.encode()) - sum(goal.encode())


def digits_and_parent(node: Node) -> object:
    return node.digits, node.parent and node.parent.digits


def digits_and_depth(node: Node) -> object:
    return node.digits, node.last_changed, node.depth


def stuck_at_the_ends(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """The neighbours if a 0 or a 9 never changes."""
    return [(child, at) for child, at in neighbours(digits, moves) if digits[at] not in "09"]


def one_move_a_digit(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """The neighbours if the +1 move is in the `else` of the -1 move."""
    first = {place: child for child, place in reversed(neighbours(digits, moves))}
    return [(first[place], place) for place in sorted(first)]


def parents_f(node: Node, estimate: Callable[[str], int]) -> int:
    return parents_f_plus_one(node, estimate) - node.depth - 1


def digit_sum_of_difference(state: str, goal: str) -> int:
    return sum(map(int, str(abs(int(state) - int(goal)))))


def squared_distance(state: str, goal: str) -> int:
    return sum((int(digit) - int(wanted)) ** 2 for digit, wanted in zip(state, goal, strict=True))
