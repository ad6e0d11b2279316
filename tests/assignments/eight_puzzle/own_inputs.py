"""The sources of sample programs, most of which take their input in a way of their own."""

import textwrap

CASES = """
    assignment: eight-puzzle
    cases:
      - {name: near, start: "123745086", goal: "123456780", heuristics: [h1, h2, h3, h4]}
      - {name: other, start: "283164705", goal: "123804765", heuristics: [h3], hidden: true}
"""
# The search for a faulty line would add two seconds to each test whose program loses a mark.
NO_HINTS = "assignments: {eight-puzzle: {line_hints: false}}\n"
SOLVER = """
import heapq, sys

NEXT = [[b for b in range(9) if abs(a // 3 - b // 3) + abs(a % 3 - b % 3) == 1] for a in range(9)]

def estimate(board, goal, kind):
    if kind == 1:
        return 0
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
        for to in NEXT[at]:
            board = list(path[-1])
            board[at], board[to] = board[to], 0
            f = len(path) + estimate(board, goal, kind)
            heapq.heappush(fringe, (f, len(closed), path + [tuple(board)]))
    print("\\n" + title + "\\nSuccess!\\nStart state:", start, "\\nGoal state:", goal)
    print("States explored:", len(closed), "\\nStates on the path:", len(path))
    if shows_path:
        print("Path:", *path, sep="\\n")
    print("Cost:", len(path) - 1)

def tiles(words, blank="0"):
    return [0 if word == blank else ["", *"12345678"].index(word) for word in words]

USUAL = [1, 2, 3, 4, 5, 6, 7, 8, 0]
"""


def program(text):
    """Return a whole program: the shared solver, and then this code to read the input."""
    return SOLVER + textwrap.dedent(text)


SPANISH_LOOP = program("""
    print("Meta:")
    goal = tiles([input(f"Casilla {n}: ") for n in range(9)], "9")
    start = tiles([input("Inicio, casilla: ") for n in range(9)], "9")
    while True:
        print("1. Distancias\\n2. Sin ayuda\\n3. Exagerada\\n4. Fichas mal puestas\\n5. Salir")
        pick = int(input("Elige: "))
        if pick == 5:
            break
        solve(start, goal, {1: 3, 2: 1, 3: 4, 4: 2}[pick])
""")
# This prints its path backwards and labels neither board, so only its counts show their order.
BACKWARDS = (
    program("""
    start, goal = tiles(input().split()), tiles(input().split())
    solve(start, goal, int(input("1 zero, 2 misplaced, 3 Manhattan, 4 overestimate: ")))
""")
    .replace("*path,", "*path[::-1],")
    .replace(', start, "\\nGoal state:", goal', "")
)
# Its prompt for the goal comes just before the path's first board, which is the start.
PROMPT_BEFORE_THE_PATH = (
    program("""
    kind = int(input("1 zero, 2 misplaced, 3 Manhattan, 4 overestimate:\\n"))
    start, goal = tiles(input("One:\\n").split()), tiles(input("The goal:\\n").split())
    solve(start, goal, kind, shows_path=False)
""")
).replace('print("\\n" + title', 'print(*path, sep="\\n")  # ')
# Its second choice is broken, and any answer that it does not know leaves the heuristic at zero.
OFF_THE_MENU = program("""
    start, goal = tiles(input().split()), tiles(input().split())
    kind = {1: 3, 2: None}.get(int(input("1. Manhattan\\n2. Misplaced tiles\\n")), 1)
    solve(start, goal, kind)
""")
TYPED_FILE_NAME = program("""
    assert input("Size of the board: ") == "3"
    words = open(input("File: ")).read().replace("\\n", ",").strip(",").split(",")
    kind = "abcd".index(input("a) zero\\nb) misplaced\\nc) Manhattan\\nd) weighted\\n")) + 1
    solve(tiles(words[:9], "_"), tiles(words[9:], "_"), kind)
    input("Press Enter to leave")
""")
OPTIONAL_GOAL = program("""
    start = tiles(input("Start: ").split())
    goal = USUAL if input("Use the usual goal? (y/n) ") != "n" else tiles(input("Goal: ").split())
    kind = int(input("1 zero, 2 misplaced, 3 Manhattan, 4 overestimate: "))
    solve(start, goal, kind, shows_path=input("Show the path [n/y]? ") == "y")
""")
COMPUTED_FILE_NAMES = program("""
    start, goal = (tiles(open(name + ".txt").read().split(), "B") for name in ("from", "to"))
    for kind in (1, 2, 3, 4):
        solve(start, goal, kind, f"Heuristic h{kind}")
""")
METHOD_LAST = program("""
    start, goal = (tiles(line) for line in open(sys.argv[1]).read().split())
    solve(start, goal, {"plain": 1, "count": 2, "far": 3}.get(sys.argv[2], 4))
""")
OPTIONS = program("""
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--input", required=True)
    parser.add_argument("--heuristic", choices=["h1", "h2", "h3", "h4"], default="h3")
    given = parser.parse_args()
    words = open(given.input).read().split()
    solve(tiles(words[:9]), tiles(words[9:]), int(given.heuristic[1]))
""")
DEMO_AND_FIXED_GOAL = program("""
    start = [1, 2, 3, 4, 0, 6, 7, 5, 8]
    if input("Type 1 for a demo, or 2 for your own puzzle: ") == "2":
        start = tiles([word for row in range(3) for word in input("Row: ").split()])
    kind = input("1. Uniform cost\\n2. Misplaced tiles\\n3. Manhattan\\n")
    solve(start, USUAL, {"1": 1, "2": 2, "3": 3}[kind])
""")
TWO_STRANGERS = program("""
    start, goal = tiles(input().split()), tiles(input().split())
    print("1. Alfa\\n2. Beta\\n3. Gamma\\n4. Delta")
    solve(start, goal, {1: 4, 2: 4, 3: 1, 4: 2}[int(input())])
""")
IN_THE_SOURCE = program("""
    solve([1, 2, 3, 4, 0, 6, 7, 5, 8], USUAL, 3)
""")
IGNORES_THE_HEURISTIC = program("""
    words = [word.lstrip("T") for word in open(sys.argv[2]).read().split() if len(word) < 3]
    for kind in (1, 2, 3, 4):
        solve(tiles(words[:9], "B"), tiles(words[9:], "B"), kind, f"Heuristic h{kind}")
""")
CONTRACT = program("""
    words = [word.lstrip("T") for word in open(sys.argv[2]).read().split() if len(word) < 3]
    solve(tiles(words[:9], "B"), tiles(words[9:], "B"), int(sys.argv[1][1]))
""")
MENU_WITH_A_DEFAULT = program("""
    words = [word.lstrip("T") for word in open("input.txt").read().split() if len(word) < 3]
    print("1. Zero\\n2. Misplaced\\n3. Manhattan\\n4. Overestimate")
    solve(tiles(words[:9], "B"), tiles(words[9:], "B"), int(sys.stdin.readline() or 3))
""")
FILE_IN_A_FOLDER = program("""
    from pathlib import Path
    assert Path("data").is_dir()
    words = open("data/boards.txt").read().split()
    for kind in (1, 2, 3, 4):
        solve(tiles(words[:9]), tiles(words[9:]), kind, f"Heuristic h{kind}")
""")
# When its input ends, this carries on with the values that its variables have, and never exits.
C_MENU = r"""
#include <stdio.h>
#include <stdlib.h>
int board[9], goal[9], kind, moves[40], seen;
int estimate(void) {
    int sum = 0;
    for (int a = 0; a < 9; a++) for (int b = 0; b < 9; b++) if (board[a] && board[a] == goal[b])
        sum += abs(a / 3 - b / 3) + abs(a % 3 - b % 3);
    return sum;
}
int search(int at, int g, int bound) {
    int h = estimate(), steps[] = {-3, 3, -1, 1};
    seen++;
    if (!h) return g;
    if (g + h * (kind + 1) / 4 > bound) return 0;
    for (int m = 0; m < 4; m++) {
        int to = at + steps[m], found;
        if (to < 0 || to > 8 || (m > 1 && to / 3 != at / 3)) continue;
        if (g && m == (moves[g - 1] ^ 1)) continue;
        board[at] = board[to], board[to] = 0, moves[g] = m;
        found = search(to, g + 1, bound);
        board[to] = board[at], board[at] = 0;
        if (found) return found;
    }
    return 0;
}
int main(void) {
    for (int option = 0, at = 0, cost = 0;; cost = seen = 0) {
        puts("1. Solve a puzzle\n2. Exit");
        scanf("%d", &option);
        if (option == 2) return 0;
        if (option != 1) continue;
        puts("1. Zero\n2. Misplaced\n3. Manhattan\n4. Overestimate");
        scanf("%d", &kind);
        puts("Start, with -1 for the blank:");
        for (int n = 0; n < 9; n++) if (scanf("%d", board + n), board[n] == -1) board[at = n] = 0;
        puts("Goal:");
        for (int n = 0; n < 9; n++) scanf("%d", goal + n);
        for (int bound = 1; bound < 32 && !cost; bound++) cost = search(at, 0, bound);
        printf("Explored: %d\nCost: %d\nPath: ", seen, cost);
        for (int n = 0; n < cost; n++) putchar("UDLR"[moves[n]]);
        puts("");
    }
}
"""
