import sys

LIMIT = 1000


def neighbours(state, banned_place, forbidden):
    for place in range(3):
        if place == banned_place:
            continue
        for change in (-1, 1):
            digit = int(state[place]) + change
            if 0 <= digit <= 9:
                child = state[:place] + str(digit) + state[place + 1 :]
                if child not in forbidden:
                    yield child, place


def distance(state, goal):
    return sum(abs(int(state[i]) - int(goal[i])) for i in range(3))


def one_search(method, start, goal, forbidden, expanded, max_depth):
    def score(entry):
        path = entry[0]
        return distance(path[-1], goal) + (len(path) if method == "A" else 0)

    fringe = [([start], None)]
    seen = set()
    while fringe and len(expanded) < LIMIT:
        path, place = fringe.pop(0)
        state = path[-1]
        if (state, place) in seen:
            continue
        seen.add((state, place))
        expanded.append(state)
        if state == goal:
            return path
        if len(path) - 1 == max_depth:
            continue
        children = [([*path, child], p) for child, p in neighbours(state, place, forbidden)]
        if method == "B":
            fringe += children
        elif method in "DI":
            fringe = children + fringe
        elif method in "GA":
            fringe = sorted(children[::-1] + fringe, key=score)
        else:
            better = [child for child in children if score(child) < distance(state, goal)]
            fringe = [min(reversed(better), key=score)] if better else []
    return None


def main():
    method = sys.argv[1]
    with open(sys.argv[2]) as file:
        lines = file.read().split()
    start, goal = lines[0], lines[1]
    forbidden = lines[2].split(",")
    expanded = []
    if method == "I":
        path, depth = None, 0
        while path is None and len(expanded) < LIMIT:
            path = one_search(method, start, goal, forbidden, expanded, depth)
            depth += 1
    else:
        path = one_search(method, start, goal, forbidden, expanded, None)
    print(",".join(path) if path else "No solution found.")
    print(",".join(expanded))


if __name__ == "__main__":
    main()
