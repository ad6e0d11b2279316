"""Finds out by trial how to give a puzzle to a program that does not follow the contract.

Such a program may want its boards typed in, in a file with a fixed name, or after a menu. A *plan*
is one guess at all of that. We try plans on the practice boards until the program solves them. Then
we turn the best plan into a `Recipe`, which the grader uses to run the real cases.

Start at `finder.py`, which goes through these steps:

1. `finder.py` decides, from the calibration runs, whether the program follows the contract.
2. `hints.py` collects hints from the program's source and sample inputs, and later its prompts.
3. `search.py` tries plans, the likeliest first, until one makes the program solve our boards.
4. `finder.py` adds the answers that make the program exit.
5. `choices.py` finds which word in the plan selects the heuristic.
6. `finder.py` checks that the start and the goal are the right way round.
7. `choices.py` works out which value of that word gives which heuristic.
8. `finder.py` builds the recipe. It is only a proposal, which the marker may have to confirm.

If no plan works, steps 3 to 8 are repeated with the plans from `fixed.py`, which put our boards in
place of those in the program's source.

`bench.py` defines a plan. The other files use its `Bench` to run plans and to see what they prove.
"""
