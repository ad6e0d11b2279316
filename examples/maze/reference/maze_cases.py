"""Prints one random case as YAML. The same seed gives the same case."""

import json
import random
import sys

chance = random.Random(int(sys.argv[1]))
height, width = chance.randint(2, 7), chance.randint(3, 9)
cells = chance.choices(".~#", weights=[5, 3, 2], k=height * width)
start, goal = chance.sample(range(len(cells)), 2)
cells[start], cells[goal] = "S", "G"
maze = "".join("".join(cells[at : at + width]) + "\n" for at in range(0, len(cells), width))

search = chance.choice(["bfs", "ucs"])
# JSON is YAML too, and needs no library.
print(json.dumps({"group": search, "arguments": [search, "maze.txt"], "files": {"maze.txt": maze}}))
