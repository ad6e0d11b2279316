"""Accepts any route that is as good as the reference's. Students can read this file."""

from fractions import Fraction

from grader.api import Finding, Judgement, Verdict

MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
NO_ROUTE = "no route"


def check(case, expected: str, output: str):
    best, route = expected.strip(), output.strip()
    if NO_ROUTE in (best, route):
        return route == best
    try:
        cost = cost_of(route, case)
    except ValueError as fault:
        return Judgement(Verdict.WRONG, Fraction(0), (Finding("illegal-route", str(fault)),))
    if cost > cost_of(best, case):
        message = f"The route costs {cost}, but there is one that costs {cost_of(best, case)}."
        return Judgement(Verdict.WRONG, Fraction(1, 2), (Finding("not-best", message),))
    return True


def cost_of(route, case):
    """Walks the route. Raises ValueError if it does not lead from S to G."""
    rows = case.files["maze.txt"].split()
    cells = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    place = next(place for place, cell in cells.items() if cell == "S")
    cost = 0
    for number, letter in enumerate(route, 1):
        if letter not in MOVES:
            raise ValueError(f"Step {number} is {letter!r}, and not U, D, L or R.")
        place = (place[0] + MOVES[letter][0], place[1] + MOVES[letter][1])
        if cells.get(place, "#") == "#":
            raise ValueError(f"Step {number} goes into a wall, or off the maze.")
        cost += 5 if case.arguments[0] == "ucs" and cells[place] == "~" else 1
    if cells[place] != "G":
        raise ValueError("The route does not end at G.")
    return cost
