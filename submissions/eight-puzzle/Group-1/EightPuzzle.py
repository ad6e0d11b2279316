import heapq
import sys
import time


def read_boards(file_name):
    with open(file_name) as file:
        words = [word for word in file.read().split() if word == "B" or word[0] == "T"]
    return tuple(words[:9]), tuple(words[9:])


def estimate(name, board, goal):
    if name == "h1":
        return 0
    total = 0
    for place, tile in enumerate(board):
        if tile == "B":
            continue
        home = goal.index(tile)
        distance = abs(place // 3 - home // 3) + abs(place % 3 - home % 3)
        total += min(distance, 1) if name == "h2" else distance
    return 40 * total if name == "h4" else total


def successors(board):
    blank = board.index("B")
    for letter, place in (("U", blank - 3), ("D", blank + 3), ("L", blank - 1), ("R", blank + 1)):
        if 0 <= place < 9 and (letter in "UD" or place // 3 == blank // 3):
            cells = list(board)
            cells[blank], cells[place] = cells[place], "B"
            yield letter, tuple(cells)


def a_star(name, start, goal):
    open_list = [(0, 0, start, None, "")]
    closed = {}
    while open_list:
        _, cost, board, parent, letter = heapq.heappop(open_list)
        if board in closed:
            continue
        closed[board] = (parent, letter)
        if board == goal:
            path, moves = [], ""
            while board:
                path.insert(0, board)
                board, letter = closed[board]
                moves = letter + moves
            return path, moves, len(closed)
        for letter, child in successors(board):
            if child not in closed:
                total = cost + 1 + estimate(name, child, goal)
                heapq.heappush(open_list, (total, cost + 1, child, board, letter))
    return None, "", len(closed)


def show(board):
    return "\n".join(" ".join(board[row : row + 3]) for row in (0, 3, 6))


def report(name, start, goal):
    began = time.time()
    path, moves, explored = a_star(name, start, goal)
    seconds = f"{time.time() - began:.3f}"
    print("Heuristic:", name)
    print("Result:", "success" if path else "failure")
    print(f"Start state:\n{show(start)}\nGoal state:\n{show(goal)}")
    print("Total number of states explored:", explored)
    if path:
        print("Total number of states on optimal path:", len(path))
        print("Optimal path:\n" + "\n\n".join(map(show, path)))
        print("Optimal cost of the path:", len(moves))
    print("Time taken:", seconds, "s\n")
    found = [len(path), moves or "-", len(moves)] if path else ["-"] * 3
    return [name, explored, *found, seconds]


def main():
    start, goal = read_boards(sys.argv[2])
    if sys.argv[1] != "all":
        report(sys.argv[1], start, goal)
        return
    table = [report(name, start, goal) for name in ("h1", "h2", "h3", "h4")]
    print("Heuristic | States explored | States on path | Optimal path | Cost | Time (s)")
    for row in table:
        print(*row, sep=" | ")


if __name__ == "__main__":
    main()
