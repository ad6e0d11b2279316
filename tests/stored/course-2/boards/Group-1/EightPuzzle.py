import heapq, sys

def estimate(board, goal, kind):
    pairs = [(board.index(tile), goal.index(tile)) for tile in range(1, 9)]
    far = sum(abs(a // 3 - b // 3) + abs(a % 3 - b % 3) for a, b in pairs)
    return [0, sum(a != b for a, b in pairs), far, 3 * far][kind - 1]

def solve(start, goal, kind, title="", shows_path=True):
    start, goal = tuple(start), tuple(goal)
    # A goal that can't be reached would take seconds.
    swaps = [a > b > 0 for board in (start, goal) for n, a in enumerate(board) for b in board[n:]]
    if sum(swaps) % 2:
        return print("Failure")
    assert sorted(start) == sorted(goal) == list(range(9))
    fringe, closed = [(0, 0, [start])], set()
    while fringe:
        path = heapq.heappop(fringe)[2]
        if path[-1] in closed:
            continue
        closed.add(path[-1])
        if path[-1] == goal:
            break
        at = path[-1].index(0)
        for to in range(9):
            if abs(at // 3 - to // 3) + abs(at % 3 - to % 3) == 1:
                board = list(path[-1])
                board[at], board[to] = board[to], 0
                f = len(path) + estimate(board, goal, kind)
                heapq.heappush(fringe, (f, len(closed), path + [tuple(board)]))
    print("\n" + title + "\nSuccess!\nStart state:", start, "\nGoal state:", goal)
    print("States explored:", len(closed), "\nStates on the path:", len(path))
    if shows_path:
        print("Path:", *path, sep="\n")
    print("Cost:", len(path) - 1)

def tiles(words, blank="0"):
    return [0 if word == blank else ["", *"12345678"].index(word) for word in words]

USUAL = [1, 2, 3, 4, 5, 6, 7, 8, 0]

start = tiles(input("Start: ").split())
goal = tiles(input("Goal: ").split())
solve(start, goal, 3, "Manhattan distance")
