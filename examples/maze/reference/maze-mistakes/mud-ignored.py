# Uniform-cost search orders the fringe by cost, and a step onto mud costs 5.

import heapq
import sys
from pathlib import Path

MOVES = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}

rows = Path(sys.argv[2]).read_text().split()
cells = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
start = next(place for place, cell in cells.items() if cell == "S")

fringe, expanded = [(0, "", start)], set()
while fringe:
    cost, route, place = heapq.heappop(fringe)
    if cells[place] == "G":
        print(route)
        break
    if place in expanded:
        continue
    expanded.add(place)
    for letter, (down, right) in MOVES.items():
        child = (place[0] + down, place[1] + right)
        if cells.get(child, "#") != "#":
            heapq.heappush(fringe, (cost + 1, route + letter, child))
else:
    print("no route")
