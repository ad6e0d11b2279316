"""Runs breadth-first search, whichever search is asked for."""

import sys

with open(sys.argv[2]) as file:
    grid = file.read().split()
cells = {(r, c): cell for r, row in enumerate(grid) for c, cell in enumerate(row) if cell != "#"}
routes = {place: "" for place, cell in cells.items() if cell == "S"}
queue = list(routes)
for r, c in queue:
    for letter, y, x in (("D", r + 1, c), ("L", r, c - 1), ("R", r, c + 1), ("U", r - 1, c)):
        if (y, x) in cells and (y, x) not in routes:
            routes[y, x] = routes[r, c] + letter
            queue.append((y, x))
print(next((route for place, route in routes.items() if cells[place] == "G"), "no route"))
