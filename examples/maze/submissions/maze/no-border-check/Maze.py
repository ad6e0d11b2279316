"""Lets an index of -1 wrap round to the far side of the maze."""

import sys

with open(sys.argv[2]) as file:
    grid = file.read().split()
height, width = len(grid), len(grid[0])
where = {grid[r][c]: (r, c) for r in range(height) for c in range(width)}
best = {where["S"]: (0, "")}
queue = [where["S"]]
for r, c in queue:
    for letter, y, x in (("R", r, c + 1), ("U", r - 1, c), ("L", r, c - 1), ("D", r + 1, c)):
        if -1 <= y < height and -1 <= x < width and grid[y][x] != "#":
            price = 5 if sys.argv[1] == "ucs" and grid[y][x] == "~" else 1
            cost = best[r, c][0] + price
            if (y, x) not in best or cost < best[y, x][0]:
                best[y, x] = (cost, best[r, c][1] + letter)
                queue.append((y, x))
goals = [found for (r, c), found in best.items() if grid[r][c] == "G"]
print(min(goals)[1] if goals else "no route")
