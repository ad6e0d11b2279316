"""Tests that we can read reports and tables in layouts other than the contract's.

A *program* here is a function that takes a strategy, a start and a goal, and returns an output.
"""

import itertools
import json
from dataclasses import replace
from fractions import Fraction

import pytest

from grader.api import Case, Reading
from grader.assignments.eight_puzzle.assignment import PRACTICE_BOARDS
from grader.assignments.eight_puzzle.judging.boards import HEURISTICS, moves_along, opposite, rows
from grader.assignments.eight_puzzle.judging.key import EightPuzzleKey, JudgeTogether
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary
from tests.assignments.eight_puzzle.programs import (
    DEPTH_5,
    DEPTH_12,
    GOAL,
    UNSOLVABLE,
    WEIGHTS,
    a_star,
    codes,
    judge,
    judge_program,
    puzzle,
)

WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}


def grid(blank="0", gap=" ", edges=("", ""), rule="", tile="{}"):
    """Return a function that draws a board on three lines, in this style."""

    def draw(board):
        cells = [blank if cell == "0" else tile.format(cell) for cell in board]
        rows = [gap.join(cells[at : at + 3]).join(edges) for at in (0, 3, 6)]
        return "\n" + rule + "".join(f"{row}\n{rule}" for row in rows)

    return draw


def nested(board, blank=0):
    """Draw a board as a Python list of rows."""
    return str([[int(cell) or blank for cell in board[at : at + 3]] for at in (0, 3, 6)])


def beside(path):
    """Draw the boards side by side, with arrows between them."""
    rows = [[" ".join(board[at : at + 3]) for board in path] for at in (0, 3, 6)]
    top, middle, bottom = rows
    return "\n".join(["", "    ".join(top), " -> ".join(middle), "    ".join(bottom)])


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
    "a letter as the arrow": lambda path: "".join(f"{PLAIN(board)}  V" for board in path),
    "moves, then boards": lambda path: f"{moves_along(path)}\nBoards: {list(path[1:])}",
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


def printing(template, draw=PLAIN, show_path=None):
    """Return a correct program that prints its report by filling in the template."""

    def program(name, start, goal):
        path, count = a_star(name, start, goal)
        drawn = show_path(path) if show_path else "\n".join(map(draw, path))
        values = {"count": count, "states": len(path), "cost": len(path) - 1, "path": drawn}
        return template.format(start=draw(start), goal=draw(goal), **values)

    return program


def failing_with(ending, template=USUAL):
    """Return a correct program that prints `ending` after the boards if there is no solution."""

    def program(name, start, goal):
        if start == UNSOLVABLE:
            return ECHO.format(start=PLAIN(start), goal=PLAIN(goal)) + ending
        return printing(template)(name, start, goal)

    return program


def judged(program, strategy="h1", start=DEPTH_12, **options):
    return judge_program(program, strategy, start, **options)


def accepting(parts, program, *arguments, **options):
    """Judge a program by the proposed reading, once the marker has accepted some parts by eye."""
    proposed = judged(program, *arguments, **options).reading
    return judged(program, *arguments, **options, reading=replace(proposed, accepts=parts))


def assert_passes(program, strategy="h1", start=DEPTH_12, **options):
    judgement = judged(program, strategy, start, **options)
    found = [(finding.message, finding.detail) for finding in judgement.findings]
    assert (judgement.verdict, judgement.share) == ("pass", 1), found


@pytest.mark.parametrize("drawing", DRAWINGS)
@pytest.mark.parametrize("start", [DEPTH_12, "023145786"])
def test_boards(drawing, start):
    assert_passes(printing(USUAL, draw=DRAWINGS[drawing]), start=start)


@pytest.mark.parametrize("form", PATHS)
@pytest.mark.parametrize("start", [DEPTH_12, "123456708", GOAL])
def test_paths(form, start):
    assert_passes(printing(USUAL, show_path=PATHS[form]), start=start)


@pytest.mark.parametrize("wording", WORDINGS, ids=range(len(WORDINGS)))
@pytest.mark.parametrize("start", [DEPTH_12, "123456708", GOAL])
def test_wordings(wording, start):
    assert_passes(printing(wording), start=start)


@pytest.mark.parametrize("indent", [None, 2])
def test_json(indent):
    def program(name, start, goal):
        path, count = a_star(name, start, goal)
        report = {"success": True, "start": list(start), "goal": goal, "nodesExplored": count}
        report |= {"statesOnPath": len(path), "path": path, "cost": len(path) - 1}
        return json.dumps(report, indent=indent)

    assert_passes(program)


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
        "Sorry!! puzzel cant be solved\nExplored: 181440",
        "The goal was reached nahi\nExplored: 181440",
        "No solution.\nStates expanded: 181440\nDepth searched: 31",
        "The goal is unreachable!\nexplored = 181440\ncost = inf",
    ],
)
def test_failures(ending):
    assert_passes(failing_with(ending), start=UNSOLVABLE)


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
    def program(name, start, goal):
        boards = itertools.cycle([start, DEPTH_5, UNSOLVABLE])
        length = steps if start == DEPTH_12 else min(steps, a_star(name, start, goal)[1], 300)
        trace = "".join(step.format(n=n, board=PLAIN(next(boards))) for n in range(length))
        return trace + printing(USUAL)(name, start, goal)

    assert_passes(program)


@pytest.mark.parametrize(
    "template",
    [
        USUAL + "States visited: 1500",
        USUAL + "States explored: 1500",
        USUAL.replace(": {count}", " -{count}"),
        USUAL.replace("States explored: ", "4 - States explored\n"),
        USUAL.replace("States explored", "Effort"),
        USUAL.replace("Start state", "Before"),
        USUAL.replace("Start state", "Current state"),
        USUAL.replace("States on optimal path", "Boards"),
        USUAL.replace("Cost", "Optimal distance"),
        USUAL.replace("Success", "We have arrived at the goal"),
        USUAL.replace("Success", "With no detour the goal was reached"),
        USUAL.replace("Cost:", "Cost: 10\nCost: 11\nCost:"),
        USUAL + "Optimal cost: 13",
        USUAL.replace("Success", "Success: a route of {cost} length").replace("Cost: {cost}", ""),
        USUAL.replace("Success", "") + "It took 0.002 seconds to find the solution!",
        USUAL.replace("Path: {path}", "{path}\nTarget reached!").replace("Success", ""),
        "We reached the goal, and here it is:{goal}From this starting board:{start}Depth: {cost}\n"
        "States explored: {count}\nStates on the path: {states}\n== in between =={path}",
    ],
    ids=range(17),
)
def test_the_other_runs_show_what_a_line_means(template):
    assert_passes(printing(template), unsolvable="Failure\nExplored: 181440")


SPANISH = (
    "Estado inicial:{start}Estado objetivo:{goal}¡Lo hemos logrado!\nNodos revisados: {count}\n"
    "Recorrido: {path}\nTableros: {states}\nMovimientos: {cost}\nTiempo: 0.02 s"
)
NO_SOLUTION = "Estado inicial:{}Estado objetivo:{}Sin salida.\nNodos revisados: 181440"
NO_SOLUTION = NO_SOLUTION.format(PLAIN(UNSOLVABLE), PLAIN(GOAL))


def in_own_words(*words):
    """Return a function that prints a path with these words for up, down, left and right."""
    return lambda path: ", ".join(words["UDLR".index(move)] for move in moves_along(path))


@pytest.mark.parametrize(
    "show_path",
    [
        None,
        in_own_words("arriba", "abajo", "izquierda", "derecha"),
        in_own_words("haut", "bas", "gauche", "droite"),
        in_own_words("N", "S", "W", "E"),
        in_own_words("O", "U", "L", "R"),
        in_own_words("上", "下", "左", "右"),
    ],
)
@pytest.mark.parametrize("start", [DEPTH_12, "123456708", GOAL])
def test_no_english_is_needed(show_path, start):
    assert_passes(printing(SPANISH, show_path=show_path), start=start, unsolvable=NO_SOLUTION)


def test_a_failure_needs_no_english():
    def program(name, start, goal):
        return NO_SOLUTION if start == UNSOLVABLE else printing(SPANISH)(name, start, goal)

    assert_passes(program, start=UNSOLVABLE)


@pytest.mark.parametrize(
    ("template", "code", "tenths"),
    [
        (USUAL.replace("Success\n", ""), "missing-outcome", 9),
        (USUAL.replace("Success", "Greatest possible depth: {cost}"), "missing-outcome", 9),
        (USUAL.replace("Success", "mode: square_estimate"), "missing-outcome", 9),
        (USUAL.replace("States explored: {count}", "1) plain\n2) tiles"), "missing-count", 7),
        (USUAL.replace("Cost: {cost}", "The heuristic cost is 0"), "missing-cost", 9),
        (USUAL.replace("States on optimal path: {states}", "length 13"), "missing-path-states", 9),
        (USUAL.replace("Path: {path}", ""), "missing-path", 7),
        (USUAL.replace("Start state: {start}", ""), "missing-start-state", 9.5),
        (USUAL.replace("Cost: {cost}", "Cost: {states}"), "cost-states-confused", 9),
        (USUAL.replace("{count}", "> 1,00,000"), None, 7),
    ],
    ids=range(10),
)
def test_a_part_that_no_run_has_is_wrong(template, code, tenths):
    judgement = judged(printing(template), unsolvable="mode: square_estimate\nNo solution")
    assert judgement.share * 10 == tenths
    assert code is None or (judgement.verdict, judgement.cause.code) == ("wrong", code)


def test_a_count_may_be_worded_for_its_heuristic():
    def program(name, start, goal):
        kind = {"h4": "daring"}.get(name, "careful")
        sentence = f"The {kind} search looked at {{count}} boards in all"
        return printing(USUAL.replace("States explored: {count}", sentence))(name, start, goal)

    proposed = judged(program, "h4").reading
    assert proposed.numbers["count"] == ("The careful search looked at <n> boards in all",)
    counts = (*proposed.numbers["count"], "the daring search looked at <n> boards in all")
    assert_passes(program, "h4", reading=Reading(numbers={**proposed.numbers, "count": counts}))


def test_a_number_that_fits_no_count_is_a_count_only_if_the_marker_says_so():
    program = printing(USUAL.replace("States explored: {count}", "Effort: {count}000"))
    judgement = judged(program)
    assert (codes(judgement), judgement.is_explained) == (["missing-count"], False)

    reading = Reading(numbers={**judgement.reading.numbers, "count": ("Effort: <n>",)})
    assert codes(judged(program, reading=reading)) == ["impossible-count"]
    assert_passes(program, reading=replace(reading, accepts=("count",)))


def test_the_last_depth_along_a_path_is_its_cost():
    def with_depths(path):
        return "".join(f"{PLAIN(board)}Depth: {n}" for n, board in enumerate(path))

    assert_passes(printing(USUAL.replace("Cost: {cost}", ""), show_path=with_depths))


@pytest.mark.parametrize("name", HEURISTICS)
def test_the_last_depth_stays_with_its_own_report_among_four(name):
    def with_depths(path):
        return "".join(f"{PLAIN(board)}Depth: {n}\n" for n, board in enumerate(path))

    template = "Success\nStart:{start}Goal:{goal}Explored: {count}\nStates on path: {states}{path}"
    one = printing(template, show_path=with_depths)

    def program(asked, start, goal):
        headings = zip(HEURISTICS, ("zero", "misplaced", "manhattan", "overestimate"), strict=True)
        return "".join(f"Using: {own} {words}\n{one(own, start, goal)}" for own, words in headings)

    assert_passes(program, name)


def test_numbered_prompts_are_not_reports():
    def program(name, start, goal):
        prompts = "".join(f"tile[{row}][{column}]?\n" for row in (1, 2) for column in (1, 2))
        return prompts + printing(USUAL)(name, start, goal)

    assert "h3" not in judged(program).reading.reports


def test_a_confirmed_reading_takes_the_place_of_the_proposal():
    numbers = {"cost": ("States on optimal path: <n>",), "count": ("States explored: <n>",)}
    judgement = judged(printing(USUAL), reading=Reading(numbers=numbers))
    assert codes(judgement) == ["cost-states-confused", "wrong-cost", "missing-path-states"]
    assert judgement.reading == Reading(numbers=numbers)


def test_a_label_that_fits_no_output_is_left_out_of_the_reading_in_use():
    judgement = judged(printing(USUAL), reading=Reading(numbers={"cost": ("Price: <n>",)}))
    assert judgement.reading == Reading()


@pytest.mark.parametrize(
    "ending",
    [
        "{count} {states} {cost}",
        "n = {count}\nn = {states}\nn = {cost}",
        "# of successes: {count}, classes: {states}, h1 {cost}.0",
        "Moves: " + "up, down, " * 30 + "count {count} length {states} cost {cost}",
    ],
)
def test_a_proposal_gives_the_same_marks_once_it_is_confirmed(ending):
    program = printing("Success\nStart state: {start}Goal state: {goal}Path: {path}\n" + ending)
    proposed = judged(program).reading
    assert proposed.numbers.keys() == {"cost", "path_states", "count"}
    assert_passes(program, reading=proposed)


def test_a_search_that_gives_up_does_not_shift_the_later_reports():
    headings = {"h1": "No help", "h2": "By tiles astray", "h3": "By steps", "h4": "Boldly now"}

    def program(asked, start, goal):
        text = ""
        for name, heading in headings.items():
            gives_up = name == "h1" and puzzle(start, goal).cost > 11
            text += f"{heading}\n" + (
                "Failure\n" if gives_up else printing(USUAL)(name, start, goal)
            )
        return text

    assert codes(judged(program, "h1")) == ["wrong-outcome"]
    assert_passes(program, "h2")


def test_an_output_with_fewer_reports_than_usual_is_a_question():
    def program(name, start, goal):
        return comparing(USUAL, order="234" if start == DEPTH_12 else "1234")(name, start, goal)

    judgement = judged(program, "h1")
    assert (judgement.verdict, judgement.share, codes(judgement)) == (
        "review",
        0,
        ["fewer-reports"],
    )


def test_titles_over_boards_side_by_side_say_which_is_which():
    def program(titles):
        rest = printing(WITHOUT_ECHO)
        return lambda name, *boards: f"{titles}{beside(boards)}\n{rest(name, *boards)}"

    assert_passes(program("START    GOAL"))
    assert codes(judged(program("GOAL    START")))[0] == "start-goal-swapped"


def test_rows_side_by_side_need_not_line_up():
    def program(name, start, goal):
        lines = map("    ".join, zip(rows(start), rows(goal), strict=True))
        return "\n".join(["Start    Goal", *lines, printing(WITHOUT_ECHO)(name, start, goal)])

    assert_passes(program)


def test_a_stray_word_of_success_does_not_hide_the_message():
    reports = comparing("{name}\nYay, goal state in hand!{path}\n" + WITHOUT_ECHO[8:])

    def program(*task):
        return f"{printing(ECHO)('h3', *task[1:])}{reports(*task)}\nh3 beats h2: True"

    assert_passes(program, unsolvable="Alas\nExplored: 181440")


def test_a_path_alone_earns_its_share():
    judgement = judged(printing("Goal: {goal}Solution: {path}", show_path=moves_along))
    assert (judgement.verdict, judgement.share) == ("wrong", Fraction(35, 100))


def test_a_plain_label_outranks_the_value():
    template = USUAL.replace("path: {states}", "path: {cost}").replace("t: {cost}", "t: {states}")
    assert codes(judged(printing(template)))[1:] == ["wrong-cost", "wrong-path-states"]


def test_printing_every_candidate_earns_nothing():
    guesses = "".join(f"Cost: {guess}\n" for guess in range(32))
    judgement = judged(printing(USUAL.replace("Path: {path}\nCost: {cost}", guesses)))
    assert judgement.share == 0


def test_a_program_that_ignores_its_board_earns_nothing():
    judgement = judged(lambda name, start, goal: printing(USUAL)(name, DEPTH_12, GOAL))
    assert (judgement.share, codes(judgement)) == (0, ["no-response"])


def test_a_hidden_case_changes_nothing_in_a_public_one():
    program = printing(USUAL.replace("Success", "Hurray!"))
    runs = [(Case(name=""), judge(program("h1", *b), "h1", *b)) for b in PRACTICE_BOARDS]
    failure = judge("Alas\nExplored: 181440", "h1", UNSOLVABLE)
    shares = [
        JudgeTogether()([*runs, (Case(name="", hidden=hidden), failure)], WEIGHTS)[0].share
        for hidden in (True, False)
    ]
    assert shares == [Fraction(9, 10), 1]


def test_a_message_in_unknown_words_is_absent_until_the_marker_accepts_it():
    program = printing(USUAL.replace("Success", "Hurray!"))
    judgement = judged(program)
    assert (judgement.share, codes(judgement)) == (Fraction(9, 10), ["missing-outcome"])
    assert accepting(("outcome",), program).share == 1


def test_accepting_one_part_forgives_no_other_fault():
    template = USUAL.replace("Success", "Hurray!").replace("States explored: {count}", "")
    judgement = accepting(("outcome", "count"), printing(template))
    assert (judgement.verdict, judgement.share) == ("wrong", Fraction(7, 10))
    assert codes(judgement) == ["missing-count"]


@pytest.mark.parametrize("name", ["h1", "h4"])
def test_a_path_that_we_cannot_read_can_be_accepted(name):
    def places(path):
        return " ".join(str(divmod(board.index("0"), 3)) for board in path)

    judgement = judged(printing(USUAL, show_path=places), name)
    assert ("missing-path" in codes(judgement), judgement.is_explained) == (True, False)
    assert accepting(("path",), printing(USUAL, show_path=places), name).share == 1

    too_short = printing(USUAL.replace("{cost}", "3"), show_path=places)
    assert accepting(("path",), too_short, name).share == 0


def test_a_course_can_add_words():
    program, words = printing(USUAL.replace("Success", "Hurray!")), {"success": ("hurr*",)}
    runs = []
    for board in PRACTICE_BOARDS:
        key = EightPuzzleKey(puzzle(*board), "h1", Vocabulary(words))
        runs.append((Case(name=""), key.judge(program("h1", *board).encode(), WEIGHTS)))
    assert {judgement.verdict for judgement in JudgeTogether()(runs, WEIGHTS)} == {"pass"}


def test_success_on_a_board_with_no_solution_earns_nothing():
    judgement = judged(failing_with("Success\nExplored: 181440"), start=UNSOLVABLE)
    assert (judgement.verdict, judgement.share) == ("wrong", 0)


@pytest.mark.parametrize("costs", [1, 2])
def test_a_cost_after_a_failure_is_named(costs):
    program = failing_with("Failure\nExplored: 181440\n" + "Cost: 0\n" * costs)
    assert codes(judged(program, start=UNSOLVABLE)) == ["cost-on-failure"]


def test_a_failure_beside_a_path_is_not_a_success():
    judgement = judged(printing(USUAL.replace("Success", "No solution found.")))
    assert (judgement.verdict, judgement.cause.code) == ("wrong", "missing-outcome")


def test_a_closed_list_on_one_line_is_passed_over():
    def program(name, start, goal):
        size = 30_000 if start == DEPTH_12 else 20
        boards = map("".join, itertools.islice(itertools.permutations(GOAL), size))
        dump = ", ".join(map(nested, boards))
        return printing(f"Closed list: [{dump}] {USUAL}")(name, start, goal)

    assert_passes(program)


HEADER = [
    "Heuristic",
    "States explored",
    "States on path",
    "Optimal path",
    "Path cost",
    "Time taken",
]


def columns(rows, gap="  "):
    """Return the rows as lines, with their cells padded so that they line up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [gap.join(map(str.ljust, row, widths)) for row in rows]


def wrapped(rows):
    """Yield the rows, with each further board of a path on a row of its own."""
    for row in rows:
        first, *rest = row[3].split(" -> ")
        yield [*row[:3], first, *row[4:]]
        yield from (["", "", "", board, "", ""] for board in rest)


TABLES = {
    "tabs": lambda rows: ["\t".join(row) for row in rows],
    "spaces": columns,
    "single spaces": lambda rows: [" ".join(row) for row in rows],
    "commas": lambda rows: [",".join(row) for row in rows],
    "markdown": lambda rows: [f"| {line} |\n|---|---|---|---|" for line in columns(rows, " | ")],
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
SHORT = {"short": lambda rows: ["\t".join(row[at] for at in (0, 5, 1, 4)) for row in rows]}
NAMES = {"h1": "Zero", "h2": "Misplaced tiles", "h3": "Manhattan", "h4": "Overestimate"}


def comparing(
    template="Heuristic: {name}\n" + USUAL, table="tabs", names=None, order="1234", cell=" -> ".join
):
    """Return a program that runs every heuristic, whatever it is asked, and then prints a table."""

    def program(asked, start, goal):
        text, rows = "", [HEADER]
        for name in (f"h{digit}" for digit in order):
            path, count = a_star(name, start, goal)
            shown = (names or {}).get(name, name)
            text += printing(template.replace("{name}", shown))(name, start, goal)
            cells = (shown, count, len(path), cell(path), len(path) - 1, "0.01 s")
            rows.append(list(map(str, cells)))
        return text + "\n".join(["", "Comparison", *(TABLES | SHORT)[table](rows), "Done."])

    return program


def edited(program, old, new):
    """Return the program with one piece of text replaced in all that it prints."""
    return lambda *task: program(*task).replace(old, new)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("names", [None, NAMES])
@pytest.mark.slow
def test_tables(table, names):
    assert_passes(comparing(table=table, names=names), "all")


@pytest.mark.parametrize(
    ("title", "other"),
    [("Path cost", "Price"), ("States on path", "#Path"), ("\t".join(HEADER), "Table")],
)
def test_a_table_is_read_by_its_values(title, other):
    assert_passes(edited(comparing(), title, other), "all")


def tiles_moved(path):
    return " ".join(f"T{a[b.index('0')]}" for a, b in itertools.pairwise(path))


@pytest.mark.parametrize(
    "cell",
    [
        tiles_moved,
        lambda path: moves_along(path).translate(str.maketrans("UD", "OU")),
        in_own_words("haut", "bas", "gauche", "droite"),
        lambda path: "see above",
    ],
)
def test_a_table_may_have_a_notation_of_its_own(cell):
    assert_passes(comparing(cell=cell), "all")


def test_a_path_in_the_table_that_we_cannot_read_can_be_accepted():
    program = comparing(cell=lambda path: "arriba")
    judgement = judged(program, "all")
    assert (codes(judgement)[0], judgement.is_explained) == ("unread-table", False)
    assert accepting(("table",), program, "all").share == 1


def test_a_table_without_the_reports_earns_nothing_unless_it_is_accepted():
    def program(name, start, goal):
        if name != "all":
            return printing(USUAL)(name, start, goal)
        return comparing(cell=moves_along)(name, start, goal).partition("Comparison")[2]

    judgement = judged(program, "all")
    assert (judgement.share, "unread-table" in codes(judgement)) == (0, True)
    assert accepting(("table",), program, "all").share == Fraction(1, 2)


def test_h4_may_be_named_after_h3():
    names = {"h1": "Null", "h2": "Falsch", "h3": "Manhattan-Distanz", "h4": "Dreifach Manhattan"}
    assert_passes(comparing("*** {name} ***\n" + USUAL, names=names), "all")


def test_numbers_need_no_spaces_around_them():
    template = "起点{start}终点{goal}搜索成功！共探索{count}个状态\n共{states}个{path}代价是{cost}"  # noqa: RUF001
    assert_passes(printing(template), unsolvable="起点终点\n搜索失败，共探索181440个")  # noqa: RUF001


def test_a_table_with_too_few_columns_is_wrong():
    assert codes(judged(comparing(table="short"), "all"))[0] == "incomplete-table"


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
    assert_passes(comparing(template, order=order), "all")
    assert_passes(comparing(template, order=order), "h2")


@pytest.mark.parametrize("heading", ["h4 (3 x h3)", "h4 = h2 + 3*h3", "Our clever idea"])
def test_h4_may_be_headed_anyhow(heading):
    assert_passes(edited(comparing(), "Heuristic: h4", heading), "all")


@pytest.mark.parametrize("name", ["h1", "h2", "h3", "h4"])
def test_headings_in_unknown_words_are_told_apart_by_their_counts(name):
    names = {"h1": "== Naive ==", "h2": "== Fichas ==", "h3": "== Calles ==", "h4": "== Audaz =="}
    assert_passes(comparing("{name}\n" + USUAL, names=names, order="2413"), name)


def test_a_heuristic_that_the_program_lacks_gets_no_other_report():
    program = comparing("{name}\n" + USUAL, names={"h4": "Greedy best-first (BFS)"}, order="43")
    assert codes(judged(program, "h1")) == ["no-report"]
    assert_passes(program, "h3")


def test_a_program_with_one_heuristic_does_not_pass_for_h4():
    def program(name, start, goal):
        return printing("Using Manhattan distance\n" + USUAL)("h3", start, goal)

    assert judged(program, "h4").share == 0


@pytest.mark.parametrize(
    "menu",
    [
        "1. h1(n) = 0\n2. h2(n) = misplaced\n3. h3(n) = Manhattan\n4. h4(n) > h*(n)\nChoice: ",
        "1) Nula\n2) Fichas\n3) Manhattan\n4) Propia\nElige: ",
    ],
)
def test_a_menu_before_each_report_is_no_heading(menu):
    assert_passes(edited(comparing(menu + USUAL), "Done.", menu), "all")


def test_a_programs_own_numbering_gives_way_to_its_descriptions():
    program = comparing(names=NAMES, order="3214")
    for number, name in enumerate(("Manhattan", "Misplaced", "Zero", "Overestimate"), 1):
        program = edited(program, f"Heuristic: {name}", f"Heuristic {number}: {name}")
    assert_passes(program, "all")


def test_states_echoed_once_serve_every_report():
    reports = comparing("{name}\n" + WITHOUT_ECHO)
    assert_passes(lambda *task: printing(ECHO)("h3", *task[1:]) + reports(*task), "all")


@pytest.mark.parametrize("form", ["no gaps", "steps", "tiles' moves"])
def test_a_very_long_path_is_not_taken_for_a_trace(form):
    def program(name, start, goal):
        if start != DEPTH_12:
            return printing(USUAL, show_path=PATHS[form])(name, start, goal)
        path = a_star("h3", DEPTH_12)[0]
        path = (*path[:3], path[1]) * 1500 + path
        values = {"states": len(path), "cost": len(path) - 1, "path": PATHS[form](path)}
        return USUAL.format(start=PLAIN(start), goal=PLAIN(goal), count=9000, **values)

    assert_passes(program, "h4")


def test_a_path_that_is_legal_only_near_the_goal_earns_its_share_there():
    def program(name, start, goal):
        path, _ = a_star(name, start, goal)
        return "\n".join(map(PLAIN, path if len(path) < 3 else path[::2]))

    assert "no-response" not in codes(judged(program))
