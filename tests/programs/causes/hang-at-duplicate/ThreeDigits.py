"""G/A look at the best node but leave a duplicate in the fringe, so they spin."""

import sys

LIMIT = 1000
letter, name = sys.argv[1], sys.argv[2]
with open(name) as file:
    lines = file.read().split()
start, goal = lines[0], lines[1]
barred = set(lines[2].split(",")) if len(lines) > 2 else set()


def h(s):
    return sum(abs(int(a) - int(b)) for a, b in zip(s, goal, strict=False))


def kids(node):
    s, last, path = node
    for i in range(3):
        for d in (int(s[i]) - 1, int(s[i]) + 1):
            t = s[:i] + str(d) + s[i + 1 :]
            if i != last and 0 <= d <= 9 and t not in barred:
                yield t, i, [*path, t]


def cost(node):
    return h(node[0]) + (len(node[2]) if letter == "A" else 0)


def add(fringe, node):
    at = next((i for i, other in enumerate(fringe) if cost(other) >= cost(node)), len(fringe))
    fringe.insert(at, node)


def search(out, depth=None):
    fringe, seen = [(start, None, [start])], set()
    while fringe and len(out) < LIMIT:
        node = fringe.pop(0)
        key = node[:2]
        if key in seen:
            if letter == "G" and len(out) < 10:
                fringe.insert(0, node)
            continue
        seen.add(key)
        out.append(node[0])
        if node[0] == goal:
            return node[2]
        new = list(kids(node))
        if letter == "B":
            fringe += new
        elif letter in "DI":
            fringe[:0] = new if depth is None or len(node[2]) <= depth else []
        elif letter == "H":
            fringe = [k for k in new if h(k[0]) < h(node[0])][-1:]
        else:
            for k in new:
                add(fringe, k)
    return None


out, path, depth = [], None, 0
if letter == "I":
    while not path and len(out) < LIMIT:
        path, depth = search(out, depth), depth + 1
else:
    path = search(out)
print(",".join(path) if path else "No solution found.")
print(",".join(out))
