import sys

LIMIT = 1000


class Node:
    def __init__(self, digits, moved=None, parent=None):
        self.digits, self.moved, self.parent = digits, moved, parent
        self.depth = parent.depth + 1 if parent else 0

    def key(self):
        return "".join(sorted(self.digits)), tuple(sorted(c.digits for c in children(self)))


def children(node):
    found = []
    for place in range(3):
        for step in (-1, 1):
            value = int(node.digits[place]) + step
            if place == node.moved or not 0 <= value <= 9:
                continue
            digits = node.digits[:place] + str(value) + node.digits[place + 1 :]
            if digits not in banned:
                found.append(Node(digits, place, node))
    return found


def distance(node):
    return sum(abs(int(a) - int(b)) for a, b in zip(node.digits, goal, strict=True))


def cost(node):
    return distance(node) + (node.depth if letter == "A" else 0)


def take(fringe):
    if letter == "B":
        return fringe.pop(0)
    if letter in "DI":
        return fringe.pop()
    best = min(range(len(fringe)), key=lambda at: (cost(fringe[at]), -at))
    return fringe.pop(best)


def search(deepest=None):
    fringe, closed = [Node(start)], set()
    while fringe and len(listed) < LIMIT:
        node = take(fringe)
        if node.key() in closed:
            continue
        closed.add(node.key())
        listed.append(node.digits)
        if node.digits == goal:
            return node
        if deepest is None or node.depth < deepest:
            new = children(node)
            fringe.extend(reversed(new) if letter in "DI" else new)
    return None


def deepen():
    deepest = 0
    while len(listed) < LIMIT:
        node = search(deepest)
        if node:
            return node
        deepest += 1
    return None


def climb():
    node = Node(start)
    while True:
        listed.append(node.digits)
        if node.digits == goal:
            return node
        better = [child for child in children(node) if distance(child) < distance(node)]
        if not better:
            return None
        node = better[-1]


def report(node):
    path = []
    while node:
        path.insert(0, node.digits)
        node = node.parent
    print(",".join(path) or "No solution found.")
    print(",".join(listed))


letter = sys.argv[1]
with open(sys.argv[2]) as file:
    rows = file.read().split()
start, goal = rows[:2]
banned = rows[2].split(",") if rows[2:] else []
listed = []
report({"I": deepen, "H": climb}.get(letter, search)())
