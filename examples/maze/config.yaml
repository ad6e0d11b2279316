# An example of an assignment of your own. docs/reference/own-assignments.md explains each setting.
assignments:
  maze:
    main: Maze
    reference: reference/maze.py
    checker: checkers/maze.py
    mistakes: reference/maze-mistakes
    generator: reference/maze_cases.py
