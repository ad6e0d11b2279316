"""Mistakes planted by editing the sample program, which shares no code with the catalogue."""

import contextlib
import functools
import io
import sys
from unittest import mock

from tests.support import RIGHT_PYTHON

SEEN = "if (state, place) in seen:"
CHILDREN = "for child, p in neighbours(state, place, forbidden)]"
EDITS = {
    "tie-order": [("children[::-1] + fringe", "fringe + children")],
    "digit-bounds": [("0 <= digit <= 9", "0 < digit <= 9")],
    "hill-tie-order": [("reversed(better)", "better")],
    "child-order": [("(-1, 1)", "(1, -1)")],
    "digit-order": [("for place in range(3)", "for place in (2, 1, 0)")],
    "stack-order": [("fringe = children + fringe", "fringe = children[::-1] + fringe")],
    "duplicates-by-digits": [(SEEN, "if state in seen:"), ("add((state, place))", "add(state)")],
    "duplicate-expanded": [(SEEN, "if False:")],
    "duplicates-checked-early": [
        (SEEN, "if False:"),
        (CHILDREN, f"{CHILDREN[:-1]} if (child, p) not in seen and not seen.add((child, p))]"),
    ],
    "duplicates-not-rechecked": [
        (SEEN, "if False:"),
        (CHILDREN, f"{CHILDREN[:-1]} if (child, p) not in seen]"),
    ],
    "start-never-revisited": [(SEEN, f"{SEEN[:-1]} or (state == start and seen):")],
    "same-digit-twice": [("place == banned_place", "False")],
    "wrapping-digits": [("int(state[place]) + change", "(int(state[place]) + change) % 10")],
    "children-cut-short": [
        ("yield child, place", "yield child, place\n                else: return")
    ],
    "no-search": [("if child not in forbidden", "if False")],
    "wrong-path-cost": [("(len(path) if", "(distance(path[0], path[-1]) if")],
    "limit-too-high": [("LIMIT = 1000", "LIMIT = 1001")],
    "limit-too-low": [("LIMIT = 1000", "LIMIT = 999")],
    "limit-ignored": [("LIMIT = 1000", "LIMIT = 5000")],
    "ids-first-depth": [("None, 0", "None, 1")],
    "ids-keeps-expanded": [
        ("seen = set()", "seen = KEPT"),
        ("LIMIT = 1000", "LIMIT = 1000; KEPT = set()"),
        ("while path is None and", "while path is None and depth < 50 and"),
    ],
    "ids-reopens-shallower": [
        ("seen = set()", "seen = {}"),
        (SEEN, "if (state, place) in seen and (method != 'I' or seen[state, place] <= len(path)):"),
        ("seen.add((state, place))", "seen[state, place] = len(path)"),
    ],
    "ids-limit-per-pass": [
        ("seen = set()", "seen = set(); before = len(expanded)"),
        ("fringe and len(expanded) < LIMIT", "fringe and len(expanded) - before < LIMIT"),
        ("path is None and len(expanded) < LIMIT", "path is None and depth < 12"),
    ],
    "greedy-for-a-star": [('len(path) if method == "A" else 0', "0")],
    "lost-leading-zeros": [('",".join(expanded)', '",".join(str(int(s)) for s in expanded)')],
    "last-forbidden-ignored": [('split(",")', 'split(",")[:-1]')],
    "forbidden-goal-entered": [
        ("    expanded = []", "    expanded, forbidden = [], set(forbidden) - {goal}")
    ],
}


def planted(code, source=RIGHT_PYTHON):
    """Return the source of the sample program, edited to make this mistake."""
    for old, new in EDITS[code]:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


@functools.lru_cache(maxsize=1000)
def output_of(source, letter, puzzle):
    """Run our own program in this process, which is quicker than a sandbox.

    The output is cached, because several tests run the same program on the same cases.
    """
    # The sample works out every node's distance again each time that it sorts its fringe.
    source = source.replace("def distance(state, goal)", "@cache\ndef distance(state, goal)")
    scope = {
        "__name__": "__main__",
        "cache": functools.cache,
        "open": lambda _: io.StringIO(puzzle.decode()),
    }
    with (
        mock.patch.object(sys, "argv", ["", letter, ""]),
        contextlib.redirect_stdout(io.StringIO()) as printed,
    ):
        exec(source, scope)
    return printed.getvalue().encode()
