import sys


class Node:
    def __init__(self, d, last=None, parent=None):
        self.d, self.last, self.parent = d, last, parent
        self.g = parent.g + 1 if parent else 0


def kids(n, bad):
    out = []
    for i in range(3):
        if i == n.last:
            continue
        for c in (-1, 1):
            v = int(n.d[i]) + c
            if v < 0 or v > 9:
                continue
            s = n.d[:i] + str(v) + n.d[i + 1 :]
            if s not in bad:
                out.append(Node(s, i, n))
    return out


def h(n, goal):
    return sum(abs(int(a) - int(b)) for a, b in zip(n.d, goal, strict=False))


def path(n):
    p = []
    while n:
        p.append(n.d)
        n = n.parent
    return p[::-1]


def search(alg, start, goal, bad, exp, lim=None):
    fr = [Node(start)]
    seen = set()
    while fr and len(exp) < 1000:
        n = fr.pop(0)
        if (n.d, n.last) in seen:
            continue
        seen.add((n.d, n.last))
        exp.append(n.d)
        if n.d == goal:
            return n
        if lim is not None and n.g >= lim:
            continue
        k = kids(n, bad)
        if alg == "B":
            fr += k
        elif alg in "DI":
            fr = k + fr
        elif alg == "G":
            fr = sorted(k + fr, key=lambda x: h(x, goal))
        elif alg == "A":
            fr = sorted(k + fr, key=lambda x: h(x, goal) + x.g)
        elif alg == "H":
            k = [x for x in k if h(x, goal) < h(n, goal)]
            fr = [min(k, key=lambda x: h(x, goal))] if k else []
    return None


alg = sys.argv[1]
with open(sys.argv[2]) as file:
    L = file.read().split("\n")
start, goal = L[0], L[1]
bad = L[2].split(",") if len(L) > 2 else []
exp = []
if alg == "I":
    r = None
    lim = 0
    while r is None and len(exp) < 1000:
        r = search(alg, start, goal, bad, exp, lim)
        lim += 1
else:
    r = search(alg, start, goal, bad, exp)
print(",".join(path(r)) if r else "No solution found.")
print(",".join(exp))
