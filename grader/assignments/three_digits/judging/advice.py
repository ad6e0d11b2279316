"""Holds the advice that a student gets for each cause in the 3-digit puzzle.

Advice states a rule of the search and reveals nothing about any case, so it is safe to show for a
hidden one.
"""

_TEMPLATES = {
    "tie-order": "Among nodes of equal cost, the one added to the fringe last goes first.",
    "tie-by-number": "Don't break a tie by comparing the states' numbers. Expand the node that "
    "was added to the fringe last.",
    "tie-among-siblings": "When children of one node have the same cost, expand the last child "
    "first, because it was added to the fringe last.",
    "tie-by-heap": "A heap or a priority queue does not keep equal nodes in order. Number the "
    "nodes as they are added, and let the highest number win a tie.",
    "ties-reversed": "Reversing the fringe at every step also reverses the order of older nodes "
    "that have the same cost. In a tie, always expand the node that was added last.",
    "hill-tie-order": "When several children are equally good, hill-climbing takes the one that "
    "was generated last.",
    "hill-goes-on": "Hill-climbing stops as soon as no child is better than the current node.",
    "hill-backtracks": "Hill-climbing keeps no fringe. It never goes back to an earlier child.",
    "hill-forbidden-best": "Drop the forbidden children first, and choose the best of the rest.",
    "no-backtracking": "At a dead end, go on with the nodes that are still in the fringe.",
    "fringe-not-sorted": "Expand the cheapest node in the whole fringe, which may not be a child "
    "of the last node.",
    "costliest-child-lost": "A child that costs more than every node in the fringe must still be "
    "added, at the end.",
    "costliest-first": "Expand the node with the lowest cost, not the one with the highest.",
    "child-order": "Generate the children digit by digit from the left. For each digit, subtract 1 "
    "first and then add 1.",
    "digit-order": "Generate the children by changing the first digit, then the second, and then "
    "the third.",
    "stack-order": "Depth-first search expands the first child first. If the fringe is a stack, "
    "push the children in reverse order.",
    "duplicates-by-digits": "A duplicate has the same digits and the same last-changed digit. "
    "Equal digits are not enough.",
    "duplicates-checked-early": "A node is a duplicate only if the same node has already been "
    "expanded. Test it when it leaves the fringe, not when it joins.",
    "duplicates-not-rechecked": "A node can become a duplicate while it waits in the fringe. "
    "Test it when it leaves.",
    "duplicate-expanded": "A node is a duplicate if an expanded node has the same digits and the "
    "same children. Drop it when it leaves the fringe.",
    "duplicates-too-many": "The search drops some nodes that are not duplicates. A duplicate "
    "has the same digits and the same last-changed digit as a node that has been expanded.",
    "duplicates-on-path-only": "Test a node against all expanded nodes, not only its ancestors.",
    "duplicates-by-parent": "Two nodes can be duplicates although their parents differ. "
    "Compare their digits and their last-changed digit.",
    "duplicates-by-depth": "Two nodes can be duplicates although their depths or costs differ. "
    "Compare their digits and their last-changed digit.",
    "duplicates-forgotten": "A state can be expanded with several sets of children. "
    "Remember all of them, and not only the latest.",
    "childless-never-duplicate": "Two nodes with the same digits and no children are duplicates.",
    "duplicate-listed": "A dropped duplicate is not expanded, so it is not listed.",
    "duplicate-counted": "A dropped duplicate does not count towards the limit of {limit}.",
    "duplicates-tested-once": "Several duplicates can leave the fringe in a row. "
    "After dropping one, test the next node too.",
    "duplicate-has-children": "A duplicate is dropped altogether. Don't add its children.",
    "fails-at-duplicate": "The program fails whenever it takes a duplicate from the fringe. Drop "
    "the duplicate, and go on with the next node.",
    "records-by-digits": "Several nodes can have the same digits. Keep the parent, the cost and "
    "the last-changed digit in each node, and don't look them up by the digits.",
    "stops-at-duplicate": "After dropping a duplicate, go on with the next node in the fringe.",
    "start-never-revisited": "The search can come back to the start's digits. That node has "
    "different children from the start, so it is not a duplicate.",
    "same-digit-twice": "Two moves in a row may not change the same digit.",
    "later-digits-skipped": "Skip only the digit that the last move changed. "
    "The digits after it still give children.",
    "wrapping-digits": "Digits don't wrap or carry: 9 can't go up, and 0 can't go down.",
    "digit-bounds": "A digit can go all the way down to 0, and all the way up to 9.",
    "one-move-a-digit": "Each digit gives two children: one with -1, and then one with +1.",
    "first-move-restricted": "No digit has changed before the first move, so any of them may.",
    "not-a-state": "A state has exactly three digits. A move that passes 0 or 9 is not allowed.",
    "lost-leading-zeros": "A state always has three digits. Print its leading zeros.",
    "forbidden-expanded": "A forbidden state is never generated, so it is never expanded.",
    "last-forbidden-ignored": "The last forbidden state counts too. Check that it is read, since "
    "no comma or newline comes after it.",
    "first-forbidden-only": "The third line can list several forbidden states. Avoid them all.",
    "forbidden-not-split": "Split the forbidden states at their commas. The line has no spaces.",
    "start-children-unfiltered": "The start's children can be forbidden too. Test them as well.",
    "removal-while-looping": "When two children in a row are forbidden, the second is kept. "
    "Removing an item from a list while looping over it skips the next item.",
    "forbidden-goal-entered": "A forbidden state is never entered, even if it is the goal.",
    "forbidden-counted": "A forbidden state is never generated, so it does not count towards the "
    "limit of {limit}.",
    "forbidden-leading-zeros": "A forbidden state that begins with 0 counts too. "
    "Compare all three digits.",
    "third-line-required": "If no state is forbidden, the file has only two lines.",
    "third-line-unread": "The program fails whenever the input file has a third line. That line "
    "holds the forbidden states, joined by commas.",
    "children-cut-short": "After a forbidden child, go on and generate the node's other children.",
    "no-search": "The search never gets past the start. Put the start's children in the fringe.",
    "limit-too-high": "At most {nodes} {are} expanded. Stop before the {next_ordinal}.",
    "limit-too-low": "The search gives up too soon. It may expand a full {nodes} before it fails.",
    "limit-ignored": "The search fails once it has expanded {nodes}.",
    "limit-miscounted": "A long search gives up too soon. Count only the nodes that are expanded, "
    "and stop when there are {limit}.",
    "limit-counts-generated": "The limit of {limit} is on the nodes that are expanded, "
    "and not on those that join the fringe.",
    "recursion-too-deep": "A search can go {nodes} deep, which is too many nested calls. "
    "Keep the fringe in a list, and use a loop.",
    "past-the-goal": "The search ends as soon as the goal leaves the fringe.",
    "goal-test-on-generation": "Test for the goal as a node leaves the fringe, not as it joins.",
    "goal-not-listed": "The goal counts as expanded, so it must be the last state on the second "
    "line.",
    "start-not-listed": "The start is the first node expanded, so it must be the first state on "
    "the second line.",
    "listed-twice": "Each expansion is listed once, the start and the goal included.",
    "repeats-not-listed": "List every expansion, even if its digits have been listed before.",
    "generated-listed": "List a node when it is expanded, not when it joins the fringe.",
    "last-not-listed": "When a search fails, list the last node that it expanded too.",
    "start-is-goal": "The start can be the goal. Test it like any other node that is expanded. "
    "Both lines then hold just that state.",
    "empty-fringe": "When no node is left to expand, stop and print “No solution found.” "
    "and the expansions so far.",
    "fringe-tested-early": "The last node in the fringe is expanded too. "
    "Test for an empty fringe before taking a node, and not after.",
    "silent-failure": "A search that fails still prints two lines: “No solution found.” "
    "and its expansions.",
    "strategy-missing": "This strategy prints the same whatever the puzzle. "
    "Check that it is written, that its letter calls it, and that its answer is printed.",
    "arguments-swapped": "The strategy's letter is the first argument, and the file is the second.",
    "ids-past-limit": "Stop at the {ordinal} expansion even in the middle of a pass. "
    "A goal that comes later is not found.",
    "ids-duplicate-subtree": "A duplicate is dropped with all that lies below it. "
    "Don't search its children.",
    "ids-closes-too-deep": "A node beyond the depth limit is not expanded, so a later node with "
    "the same digits is not a duplicate of it.",
    "ids-deepest-not-listed": "A node at the depth limit is expanded and listed, "
    "although its children are not searched.",
    "ids-deepest-differs": "Treat a node at the depth limit like any other: test whether it is a "
    "duplicate or the goal, and remember it as expanded. Only its children are left out.",
    "ids-start-listed-once": "Every pass expands the start again, so list it in each.",
    "ids-first-depth": "Iterative deepening begins with a depth limit of 0, so its first pass "
    "expands only the start.",
    "ids-keeps-expanded": "Forget the expanded nodes at the start of each pass of iterative "
    "deepening.",
    "ids-limit-per-pass": "The limit of {expansions} is for all the passes together. "
    "Test it before each expansion.",
    "ids-reopens-shallower": "Drop a duplicate even if it is nearer to the start than the node "
    "that it repeats.",
    "ids-last-pass-only": "List the nodes of every pass, and not only those of the last.",
    "ids-depth": "Each pass goes exactly one move deeper than the one before.",
    "greedy-for-a-star": "A* orders the fringe by g + h: the moves so far, plus the heuristic.",
    "a-star-for-greedy": "Greedy search orders the fringe by the heuristic alone.",
    "wrong-path-cost": "In A*, a node's g is its parent's g plus 1: the number of moves so far.",
    "heuristic-ignored": "A* adds the heuristic to the number of moves so far.",
    "wrong-heuristic": "The heuristic adds up each digit's distance from the goal's digit.",
    "another-strategy": "This is the output of a different strategy from the one asked for.",
    "path-reversed": "The path runs from the start to the goal.",
    "path-without-start": "The path begins with the start state.",
    "path-without-goal": "The path ends with the goal state.",
    "expansions-as-path": "The first line should be the path, not the list of expansions. Find "
    "the path by following each node's parent back from the goal.",
    "wrong-path": "Find the path by following each node's parent back from the goal, and print it "
    "from the start.",
    "goal-missed": "When the search expands the goal, print the path to it on the first line.",
    "path-on-failure": "If the goal is never expanded, the first line is “No solution found.”",
}


def advice_for(code: str, limit: int) -> str:
    """Return the advice for a cause, in a course with this expansion limit."""
    plural = "" if limit == 1 else "s"
    return _TEMPLATES[code].format(
        limit=limit,
        nodes=f"{limit} node{plural}",
        expansions=f"{limit} expansion{plural}",
        are="is" if limit == 1 else "are",
        ordinal=_ordinal(limit),
        next_ordinal=_ordinal(limit + 1),
    )


def _ordinal(number: int) -> str:
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
