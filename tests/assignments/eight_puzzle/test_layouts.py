"""Right answers in other layouts than the published one."""

import itertools
import json
from fractions import Fraction

import pytest

from grader.assignments.eight_puzzle.judging.boards import moves_along, opposite
from tests.assignments.eight_puzzle.programs import (
    DEPTH_5,
    DEPTH_12,
    GOAL,
    UNSOLVABLE,
    a_star,
    codes,
    judge,
)

WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}


def grid(blank="0", gap=" ", edges=("", ""), rule="", tile="{}"):
    def draw(board):
        cells = [blank if cell == "0" else tile.format(cell) for cell in board]
        rows = [gap.join(cells[at : at + 3]).join(edges) for at in (0, 3, 6)]
        return "\n" + rule + "".join(f"{row}\n{rule}" for row in rows)

    return draw


def nested(board, blank=0):
    return str([[int(cell) or blank for cell in board[at : at + 3]] for at in (0, 3, 6)])


def beside(path):
    rows = [[" ".join(board[at : at + 3]) for board in path] for at in (0, 3, 6)]
    return "\n" + "\n".join(
        gap.join(row) for gap, row in zip(("    ", " -> ", "    "), rows, strict=True)
    )


PLAIN = grid()
DRAWINGS = {
    "zero": PLAIN,
    "minus one": grid("-1"),
    "none": grid("None", ", ", ("[", "]")),
    "space": grid(" "),
    "space among tiles": grid(" ", tile="T{}"),
    "star": grid("*"),
    "dash": grid("-"),
    "underscore": grid("_", "\t"),
    "packed": grid("B", ""),
    "packed with a space": grid(" ", ""),
    "bars": grid(" ", " | ", ("| ", " |"), "+---+---+---+\n"),
    "tight bars": grid(" ", "|", ("|", "|"), "-------\n"),
    "box": grid(" ", " │ ", ("│ ", " │"), "├───┼───┼───┤\n"),
    "quoted": grid("' '", ", ", ("[", "]"), tile="'T{}'"),
    "numpy": lambda board: nested(board).replace("], ", "]\n ").replace(",", ""),
    "nested": nested,
    "nested none": lambda board: nested(board, None),
    "tuple": lambda board: str(tuple(board.replace("0", "B"))),
    "digits": str,
    "numpy scalars": lambda board: ", ".join(map("np.int64({})".format, board)).join("[]"),
    "an int": lambda board: str(int(board)),
    "slashes": lambda board: f"{board[:3]}/{board[3:6]}/{board[6:]}",
    "one line with a space": lambda board: " ".join(board.replace("0", " ")).join("[]"),
}
PATHS = {
    "reversed": lambda path: "".join(map(PLAIN, path[::-1])),
    "no start": lambda path: "".join(map(PLAIN, path[1:])),
    "no gaps": lambda path: "\n" + "".join(PLAIN(board)[1:] for board in path),
    "arrows": lambda path: " -> ".join(map(nested, path)),
    "arrows down": lambda path: "  |\n  v".join(map(PLAIN, path)),
    "beside": beside,
    "steps": lambda path: "".join(f"\nStep {n}:{PLAIN(b)}" for n, b in enumerate(path)),
    "numbered": lambda path: "".join(f"\n{n}. {' '.join(b)}" for n, b in enumerate(path)),
    "costs": lambda path: "".join(f"{PLAIN(b)}cost = {n}" for n, b in enumerate(path)),
    "g and h": lambda path: "".join(f"\ng={n} h=2 f=5{PLAIN(b)}" for n, b in enumerate(path)),
    "h3's values": lambda path: "".join(
        f"\nStep {n}: h3={9 - n}{PLAIN(b)}" for n, b in enumerate(path)
    ),
    "estimates": lambda path: "".join(
        f"{PLAIN(b)}Heuristic: {n}" for n, b in enumerate(path[::-1], 1)
    ),
    "legend": lambda path: moves_along(path) + "\n(U = up, D = down, L = left, R = right)",
    "labelled ends": lambda path: f"\nStart:{''.join(map(PLAIN, path[:-1]))}Goal:{PLAIN(path[-1])}",
    "moves and boards": lambda path: "".join(
        f"\nMove {n}: {WORDS[move]}{PLAIN(path[n])}" for n, move in enumerate(moves_along(path), 1)
    ),
    "letters": moves_along,
    "letters and prose": lambda path: moves_along(path) + "\nNo states left. Thank u",
    "letters and a key": lambda path: moves_along(path) + "\nU: Up, D: Down, L: Left, R: Right",
    "h(n)": lambda path: "".join(
        f"{PLAIN(b)}g(n) = {n}, h(n) = {len(path) - n - 1}" for n, b in enumerate(path)
    ),
    "another heuristic's values": lambda path: "".join(
        f"{PLAIN(b)}Manhattan distance: {len(path) - n - 1}" for n, b in enumerate(path)
    ),
    "list": lambda path: str(list(moves_along(path))),
    "constants": lambda path: str([f"MOVE_{WORDS[move].upper()}" for move in moves_along(path)]),
    "arrays": lambda path: ", ".join(f"array({nested(b)})".replace("], ", "],\n ") for b in path),
    "blank's moves": lambda path: " -> ".join(WORDS[move] for move in moves_along(path)),
    "tiles' moves": lambda path: "".join(
        f"\nMove tile {board[after.index('0')]} {WORDS[move]}"
        for (board, after), move in zip(
            itertools.pairwise(path), opposite(moves_along(path)), strict=True
        )
    ),
}
USUAL = (
    "Success\nStart state: {start}\nGoal state: {goal}\nStates explored: {count}\n"
    "States on optimal path: {states}\nPath: {path}\nCost: {cost}\n"
)
WITHOUT_ECHO = USUAL.replace("Start state: {start}\nGoal state: {goal}\n", "")
ECHO = "Initial state{start}Goal state{goal}"
WORDINGS = [
    ECHO + "Solution found!\nNodes visited\n{count}\nNodes in the path\n{states}\n"
    "Path{path}Cost\n{cost}",
    ECHO
    + "Found a path of {states} states with cost {cost} after exploring {count:,} states:{path}",
    ECHO + "{path}Goal reached in {cost} moves. {count} nodes were expanded in 0.02 s.\n"
    "Path length: {states}",
    ECHO + "Result: True\nexpanded={count}, path_states={states}, path_cost={cost}, time=3\n"
    "path={path}",
    ECHO + "PASS\nNo. of configurations :- {count}\nNo. of states on path :- {states}\n"
    "Cost :- {cost}{path}",
    ECHO + "Solved: yes\nGenerated: 99999\nExpanded: {count}\nMax open list size: 7\n"
    "Path ({states} states):{path}Depth: {cost}",
    "1. h1 zero\n2. h2 misplaced\n3. h3 Manhattan\nEnter choice: Enter start state: " + USUAL,
    "8-Puzzle with A*\nSolvable: True\nSearching for a path...\n" + USUAL + "Monotone: FAIL",
    "Start State / Goal State{start}{goal}" + WITHOUT_ECHO,
    "\x1b[32m" + USUAL.replace("States", "STATES").replace("Success", "SUCCESS"),
    USUAL.replace("explored:", "explored (including the goal) -->").replace("\n", "\r\n"),
    USUAL.replace("Success", "Goal found using an admissible heuristic, without failure"),
    USUAL.replace("Start state:", "startState...").replace("Cost:", "Optimal cost g(n) ="),
    "Heuristic: h1\n" + USUAL.replace("Path:", "It never overestimates.\nPath:"),
    "huristic 1\nSucess\nIntial state{start}Gaol state{goal}States explord: {count} out of 181440\n"
    "Optimal states: {states}\nPath{path}Cost: g(n) = {cost}\nCost of each move: 1",
    "Enter the start state (e.g. 1 2 3 4 0 5 6 7 8): Heuristic (1-4): " + USUAL,
    USUAL.replace("Success", "Program found the goal state").replace(
        "explored:", "explored (popped from open list):"
    ),
    USUAL + "Summary: explored {count} states, and the cost was {cost}.",
    *(
        "".join(form.format(n) + line for n, line in enumerate(USUAL.splitlines(True), 1))
        for form in ("{}) ", "({}) ", "[{}] ", "{} - ", "{}. ")
    ),
    USUAL.replace("States explored", "4 States explored"),
    USUAL.replace("States explored: ", "4) States explored\n"),
    USUAL.replace("explored: {count}\n", "explored {count} "),
    USUAL.replace("States explored: {count}", "{count} - States explored"),
    USUAL.replace("States explored: {count}", "[{count}] Nodes expanded"),
    USUAL.replace("Cost: {cost}", "{cost} - Moves"),
    USUAL.replace("explored: ", "explored ----").replace("Cost", "Cost (each move = 1)"),
    USUAL.replace("Cost", "Cost of the path with {states} states"),
]


def fill(template, start=DEPTH_12, name="h1", draw=PLAIN, show_path=None):
    path, count = a_star(name, start)
    drawn = show_path(path) if show_path else "\n".join(map(draw, path))
    values = {"count": count, "states": len(path), "cost": len(path) - 1, "path": drawn}
    return template.format(start=draw(start), goal=draw(GOAL), **values)


def assert_passes(text, strategy="h1", start=DEPTH_12):
    judgement = judge(text, strategy, start)
    assert (judgement.verdict, judgement.share) == ("pass", 1), judgement.findings


@pytest.mark.parametrize("drawing", DRAWINGS)
@pytest.mark.parametrize("start", [DEPTH_12, "023145786"])
def test_boards(drawing, start):
    assert_passes(fill(USUAL, start, draw=DRAWINGS[drawing]), start=start)


@pytest.mark.parametrize("form", PATHS)
@pytest.mark.parametrize("start", [DEPTH_12, "123456708", GOAL])
def test_paths(form, start):
    assert_passes(fill(USUAL, start, show_path=PATHS[form]), start=start)


@pytest.mark.parametrize("wording", WORDINGS, ids=range(len(WORDINGS)))
@pytest.mark.parametrize("start", [DEPTH_12, "123456708", GOAL])
def test_wordings(wording, start):
    assert_passes(fill(wording, start), start=start)


@pytest.mark.parametrize("indent", [None, 2])
def test_json(indent):
    path, count = a_star("h1", DEPTH_12)
    report = {"success": True, "start": list(DEPTH_12), "goal": GOAL, "nodesExplored": count}
    assert_passes(
        json.dumps({**report, "statesOnPath": 13, "path": path, "cost": 12}, indent=indent)
    )


@pytest.mark.parametrize(
    "ending",
    [
        "Solution NOT found\nVisited 181,440 states",
        "Solution NOT found after visiting 181,440 configurations.",
        "Solution found: False\nExplored:\n181440\nCost: N/A\nPath: None",
        "FAIL\n181440 configurations\nCost: -1\nStates on path: 0",
        "No solution exists. Explored 181 440 nodes in 12.5 seconds.",
        "Input read successfully\nNo goal state found\nExplored: 181440",
        "Found 15 inversions\nisSolved: 0\nExplored: 181440\nProgram finished successfully",
        "The puzzle in the input file is unsolvable\nSearching done: 181440 states",
        *(
            f"{message}\nExplored: 181440"
            for message in (
                *("Solution doesnot exist", "Goal isnt reachable", "Non solvable", "Faliure"),
                *("Goal can\u2019t be reached", "There isn't any solution", "Solvable: N"),
                *("The goal wouldn't be reached", "Puzzle ain't solvable"),
                *(
                    "There exists no solution\nCost: -1",
                    "Found no path",
                    "Failed as no path exists",
                ),
                *("Failure\nSearch cost: 181440", "Failure\nCost of last node expanded: 31"),
            )
        ),
        "Cost: 1\nCost: 2\nFailure\nExplored: 181440",
        "Unsolvable\nCost: 1\nCost: 1\nCost: 1\nExplored: 181440",
        "Failure\nExplored: 181440\nCost: 1000000000",
        "Failure\nExplored: 181440\nCost: 1061109567",
        "Failure\nExplored: 181440\nLast f cost: 45",
        "The goal is unreachable!\nexplored = 181440\ncost = inf",
    ],
)
def test_failures(ending):
    assert_passes(ECHO.format(start=PLAIN(UNSOLVABLE), goal=PLAIN(GOAL)) + ending, start=UNSOLVABLE)


@pytest.mark.parametrize(
    "step",
    [
        "Expanding node {n} (g={n}, h=3){board}",
        "{board}",
        "States explored: {n}\n",
        "<Node object at 0x7f{n:x}a0>{board}",
        "Nodes expanded: {n}, cost: {n}{board}Goal not found\n",
        "Current state:{board}Open list size: {n}\n",
    ],
)
@pytest.mark.parametrize("steps", [3, 3000])
def test_the_result_after_a_trace(step, steps):
    boards = itertools.cycle([DEPTH_12, DEPTH_5, UNSOLVABLE])
    trace = "".join(step.format(n=n, board=PLAIN(next(boards))) for n in range(steps))
    assert_passes(trace + fill(USUAL))


@pytest.mark.parametrize(
    ("template", "code"),
    [
        (USUAL + "States visited: 1500", "unclear-count"),
        (USUAL + "States explored: 1500", "unclear-count"),
        (USUAL.replace("{count}", "> 1,00,000"), "unclear-count"),
        (USUAL.replace("{count}", "more than 1500"), "unclear-count"),
        (USUAL.replace("{count}", "1500+"), "unclear-count"),
        (USUAL.replace(": {count}", " -{count}"), "unclear-count"),
        (USUAL.replace("States explored: ", "4 - States explored\n"), "unclear-count"),
        (USUAL.replace("{count}", "1.500"), "unclear-count"),
        (USUAL.replace("{count}", "1500 or 1600"), "unclear-count"),
        (USUAL.replace("{count}", "1500-1600"), "unclear-count"),
        (USUAL.replace("States explored", "Duplicates visited"), "unclear-count"),
        (USUAL.replace("Start state", "Before"), "unclear-start-state"),
        (USUAL.replace("Start state", "Current state"), "unclear-start-state"),
        (USUAL.replace("{goal}", "\n01 02 03\n04 05 06\n07 08 00"), "unclear-goal-state"),
        (USUAL.replace("States explored", "Effort"), "unclear-count"),
        (USUAL.replace("States on optimal path", "Boards"), "unclear-path-states"),
        (USUAL.replace("Cost", "Optimal distance"), "unclear-cost"),
        (USUAL.replace("{path}", "\nN E S E S"), "unclear-path"),
        (USUAL.replace("Cost", "Manhattan cost of start"), "unclear-cost"),
        (USUAL.replace("Success", "We have arrived at the goal"), "unclear-outcome"),
        (USUAL.replace("Success", "Hurray!"), "unclear-outcome"),
        (USUAL.replace("Cost:", "Cost: 10\nCost: 11\nCost:"), "unclear-cost"),
        (USUAL + "Optimal cost: 13", "unclear-cost"),
        (USUAL + "No solution found", "unclear-outcome"),
        (USUAL.replace("{path}", "(1,1) (0,1) (0,2)"), "unclear-path"),
    ],
)
def test_a_field_with_two_readings_goes_to_a_person(template, code):
    judgement = judge(fill(template), "h1", DEPTH_12)
    assert (judgement.verdict, codes(judgement)) == ("review", [code])


def test_a_sentence_that_only_seems_to_claim_success_goes_to_a_person():
    text = ECHO.format(start=PLAIN(UNSOLVABLE), goal=PLAIN(GOAL)) + "{}\nExplored: 181440"
    assert judge(text.format("The goal was reached nahi"), start=UNSOLVABLE).verdict == "review"
    with_no_path = text.format("Solution found: None") + "\nPath: []\nCost: -1"
    assert judge(with_no_path, start=UNSOLVABLE).verdict == "review"
    claimed = judge(text.format("Goal reached!"), start=UNSOLVABLE)
    assert (claimed.verdict, claimed.share) == ("wrong", 0)


def test_two_costs_after_a_failure_go_to_a_person():
    text = ECHO.format(start=PLAIN(UNSOLVABLE), goal=PLAIN(GOAL)) + "Failure\nExplored: 181440\n"
    assert codes(judge(text + "Cost: 0\nPath cost: 31", start=UNSOLVABLE)) == ["unclear-cost"]
    assert_passes(text + "Cost: -1\nPath cost: 31", start=UNSOLVABLE)


def test_a_sentence_that_only_seems_to_admit_failure_goes_to_a_person():
    def judged(message):
        return judge(fill(USUAL.replace("Success", message)), "h1", DEPTH_12)

    assert judged("Before the limit the goal was reached").verdict == "review"
    assert judged("With no detour the goal was reached").verdict == "review"
    assert (judged("No solution found.").verdict, judged("No solution found.").share) == (
        "wrong",
        0,
    )


@pytest.mark.parametrize(
    ("message", "share"), [("Sorry, no solution exists", 0), ("Hurray!", Fraction(9, 10))]
)
def test_an_outcome_in_doubt_scores_as_if_it_were_wrong_or_absent(message, share):
    judgement = judge(fill(USUAL.replace("Success", message)), "h1", DEPTH_12)
    assert (judgement.verdict, judgement.share, judgement.if_cleared.share) == ("review", share, 1)


def test_clearing_a_doubt_forgives_no_other_fault():
    text = fill(USUAL.replace("Success", "Hurray!").replace("{count}", "3"))
    cleared = judge(text, "h1", DEPTH_12).if_cleared
    assert (cleared.verdict, cleared.share) == ("wrong", Fraction(7, 10))
    assert codes(cleared) == ["impossible-count"]


@pytest.mark.parametrize(
    ("counts", "verdict"), [("{count}", "pass"), ("4", "review")], ids=["one right", "both wrong"]
)
def test_a_doubt_between_wrong_values_cannot_be_cleared(counts, verdict):
    line = next(line for line in USUAL.splitlines() if "{count}" in line)
    both = line.replace("{count}", "3") + "\n" + line.replace("{count}", counts)
    judgement = judge(fill(USUAL.replace(line, both)), "h1", DEPTH_12)
    assert (judgement.verdict, judgement.if_cleared.verdict) == ("review", verdict)


def test_clearing_an_h4_path_clears_what_rests_on_it():
    text = fill(USUAL.replace("{path}", "\nN E S E S"), name="h4")
    assert judge(text, "h4", DEPTH_12).if_cleared.share == 1


def test_a_closed_list_on_one_line_is_passed_over():
    boards = ("".join(cells) for cells in itertools.islice(itertools.permutations(GOAL), 30_000))
    dump = ", ".join(map(nested, boards))
    assert_passes(fill(f"Closed list: [{dump}] {USUAL}"))


HEADER = [
    "Heuristic",
    "States explored",
    "States on path",
    "Optimal path",
    "Path cost",
    "Time taken",
]


def columns(rows, gap="  "):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [gap.join(map(str.ljust, row, widths)) for row in rows]


def wrapped(rows):
    for row in rows:
        first, *rest = row[3].split(" -> ")
        yield [*row[:3], first, *row[4:]]
        yield from (["", "", "", board, "", ""] for board in rest)


TABLES = {
    "tabs": lambda rows: ["\t".join(row) for row in rows],
    "spaces": columns,
    "single spaces": lambda rows: [" ".join(row) for row in rows],
    "commas": lambda rows: [",".join(row) for row in rows],
    "markdown": lambda rows: [f"| {line} |\n|---|---|" for line in columns(rows, " | ")],
    "box": lambda rows: [f"│ {line} │\n├──┼──┤" for line in columns(rows, " │ ")],
    "wrapped": lambda rows: [f"| {line} |" for line in columns(list(wrapped(rows)), " | ")],
    "on its side": lambda rows: columns(list(zip(*rows, strict=True)), " | "),
    "data frame": lambda rows: columns([[str(n or ""), *row] for n, row in enumerate(rows)]),
    "serial numbers": lambda rows: columns([[str(n or "S.No"), *r] for n, r in enumerate(rows)]),
    "filled columns": lambda rows: [" ".join(cell.ljust(14) for cell in row) for row in rows],
    "two-line titles": lambda rows: columns(
        [
            ["Heuristic", "States", "States on", "Optimal", "Path", "Time"],
            ["", "explored", "path", "path", "cost", "(10^-6 s)"],
            *rows[1:],
        ]
    ),
    "lists": lambda rows: list(map(str, rows)),
    "rows with strange names": lambda rows: columns([*rows[:4], ["Ours", *rows[4][1:]]]),
    "reordered": lambda rows: ["\t".join([row[0], *row[:0:-1]]) for row in rows],
}
NAMES = {"h1": "Zero", "h2": "Misplaced tiles", "h3": "Manhattan", "h4": "Overestimate"}


def comparison(template="Heuristic: {name}\n" + USUAL, table="tabs", names=None, order="1234"):
    text, rows = "", [HEADER]
    for name in (f"h{digit}" for digit in order):
        path, count = a_star(name, DEPTH_12)
        shown = (names or {}).get(name, name)
        text += fill(template.replace("{name}", shown), name=name)
        rows.append(
            [shown, str(count), str(len(path)), " -> ".join(path), str(len(path) - 1), "0.01 s"]
        )
    return text + "\n".join(["", "Comparison", *TABLES[table](rows), "Done."])


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("names", [None, NAMES])
def test_tables(table, names):
    assert_passes(comparison(table=table, names=names), "all")


@pytest.mark.parametrize(
    ("title", "other"),
    [("Path cost", "Price"), ("States on path", "#Path"), ("\t".join(HEADER), "Table")],
)
def test_a_table_that_we_cannot_read_goes_to_a_person(title, other):
    judgement = judge(comparison().replace(title, other), "all", DEPTH_12)
    assert (judgement.verdict, codes(judgement)[0]) == ("review", "unclear-table")


@pytest.mark.parametrize(
    "template",
    [
        USUAL,
        USUAL + "Heuristic used: {name}\n",
        USUAL.replace("Success", "Success\nHeuristic: {name}"),
        "Running {name}...\n" + USUAL,
    ],
)
@pytest.mark.parametrize("order", ["1234", "3142"])
def test_reports_are_told_apart(template, order):
    assert_passes(comparison(template, order=order), "all")
    assert_passes(comparison(template, order=order), "h2")


@pytest.mark.parametrize("heading", ["h4 (3 x h3)", "h4 = h2 + 3*h3", "Our clever idea"])
def test_h4_may_be_headed_anyhow(heading):
    assert_passes(comparison().replace("Heuristic: h4", heading), "all")


def test_a_menu_before_each_report_is_no_heading():
    menu = "1. h1(n) = 0\n2. h2(n) = misplaced\n3. h3(n) = Manhattan\n4. h4(n) > h*(n)\nChoice: "
    assert_passes(comparison(menu + USUAL) + f"\n{menu}", "all")


def test_a_programs_own_numbering_gives_way_to_its_descriptions():
    text = comparison(names=NAMES, order="3214")
    for number, name in enumerate(("Manhattan", "Misplaced", "Zero", "Overestimate"), 1):
        text = text.replace(f"Heuristic: {name}", f"Heuristic {number}: {name}")
    assert_passes(text, "all")


def test_states_echoed_once_serve_every_report():
    assert_passes(fill(ECHO) + comparison("{name}\n" + WITHOUT_ECHO), "all")


@pytest.mark.parametrize("form", ["no gaps", "steps", "tiles' moves"])
def test_a_very_long_path_is_not_taken_for_a_trace(form):
    path = a_star("h3", DEPTH_12)[0]
    path = (*path[:3], path[1]) * 1500 + path
    values = {"count": 9000, "states": len(path), "cost": len(path) - 1, "path": PATHS[form](path)}
    assert_passes(USUAL.format(start=DEPTH_12, goal=GOAL, **values), "h4")
